import { api, follow, isUnfinished } from "./api.js";
import { clamp, clock } from "./format.js";

const RENEW_AFTER_MS = 60_000;

/** The recording, or its preview. It sends "time" as the playhead moves, even with nothing to play yet. */
export class Player extends EventTarget {
  time = 0;
  #stopAt = Infinity;

  constructor({ video, notice, play, time }, duration) {
    super();
    Object.assign(this, { video, notice, duration });
    play.onclick = video.onclick = () => this.toggle();
    video.ondblclick = () => video.requestFullscreen?.();
    video.onplay = video.onpause = () => {
      play.classList.toggle("playing", !video.paused);
      play.ariaLabel = video.paused ? "Play" : "Pause";
      this.#tick();
    };
    video.ontimeupdate = () => this.#read();
    video.onloadedmetadata = () => {
      video.currentTime = this.time;
      notice.textContent = video.videoWidth ? "" : "Sound only";
    };
    this.addEventListener("time", () => (time.textContent = `${clock(this.time)} / ${clock(duration)}`));
  }

  async load(jobId, signal) {
    signal.addEventListener("abort", () => this.video.pause());
    const ordered = await api("POST", `jobs/${jobId}/preview`);
    const preview = await follow(signal, "renders", ordered, (render) => {
      this.notice.textContent = isUnfinished(render)
        ? `Preparing the player… ${render.percent}%`
        : (render.error?.message ?? "");
    });
    if (preview.state !== "succeeded") return;
    let linkedAt = Date.now();
    this.video.src = preview.files[0].url;
    this.video.onerror = async () => {
      if (Date.now() - linkedAt < RENEW_AFTER_MS) {
        this.notice.textContent = "This browser cannot play the recording.";
        return;
      }
      linkedAt = Date.now(); // The link has expired, most likely.
      this.video.src = (await api("GET", `renders/${preview.id}`)).files[0].url;
    };
  }

  seek(time) {
    this.time = clamp(time, 0, this.duration);
    this.#stopAt = Infinity;
    if (this.video.readyState) this.video.currentTime = this.time;
    this.dispatchEvent(new Event("time"));
  }

  play(from, until = Infinity) {
    this.seek(from);
    this.#stopAt = until;
    if (this.video.paused) this.toggle();
  }

  toggle() {
    // A pause that comes before playing has begun rejects the promise, and is no fault.
    if (this.video.paused && this.video.src) this.video.play().catch(() => {});
    else this.video.pause();
  }

  // timeupdate comes only four times a second, which would overrun a highlight's end.
  #tick() {
    this.#read();
    if (!this.video.paused) requestAnimationFrame(() => this.#tick());
  }

  #read() {
    if (!this.video.readyState) return;
    this.time = this.video.currentTime;
    if (this.time >= this.#stopAt) {
      this.#stopAt = Infinity;
      this.video.pause();
    }
    this.dispatchEvent(new Event("time"));
  }
}
