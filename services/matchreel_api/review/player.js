import { api, finished, freshLink, isUnfinished } from "./api.js";
import { assign, write } from "./dom.js";
import { clamp, clock, sentence } from "./format.js";
import { Playback } from "./playback.js";

/** The recording, or its preview, with its controls. */
export class Player extends Playback {
  #retry;

  constructor({ video, notice, retryPreview, play, time }, duration) {
    super(video);
    this.duration = duration;
    this.#retry = retryPreview;
    play.onclick = video.onclick = () => this.toggle();
    video.ondblclick = () => video.requestFullscreen?.();
    this.addEventListener("time", () => write(time, `${clock(this.time)} / ${clock(duration)}`));
    this.addEventListener("state", () => {
      play.classList.toggle("playing", this.playing);
      assign(play, { ariaLabel: this.playing ? "Pause" : "Play" });
      write(notice, this.notice);
    });
  }

  async load(jobId, signal) {
    Object.assign(this.#retry, { hidden: true, onclick: () => this.load(jobId, signal) });
    this.say("Preparing the player…");
    const ordered = await api("POST", `jobs/${jobId}/preview`, { signal });
    const preview = await finished(ordered, signal, (render) => {
      if (isUnfinished(render)) this.say(`Preparing the player… ${render.percent}%`);
    });
    if (preview.error) {
      this.say(`The player could not be prepared. ${sentence(preview.error.message)}`);
      this.#retry.hidden = false;
      return;
    }
    const [{ name, url }] = preview.files;
    this.open(url, () => freshLink(preview, name, signal), signal);
  }

  seek(time) {
    super.seek(clamp(time, 0, this.duration));
  }
}
