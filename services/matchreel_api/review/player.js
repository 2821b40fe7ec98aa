import { api, finished, freshLink, isUnfinished } from "./api.js";
import { assign, write } from "./dom.js";
import { clamp, clock, isTranscript, sentence } from "./format.js";
import { Playback } from "./playback.js";

/** A job's recording, or the copy of it that browsers can play. */
export class Preview extends Playback {
  #retry;

  constructor({ video, notice, retryPreview }) {
    super(video);
    this.#retry = retryPreview;
    this.addEventListener("state", () => write(notice, this.notice));
  }

  async load(jobId, filename, signal) {
    if (isTranscript(filename)) return this.say("A transcript has no sound or picture to play.");
    Object.assign(this.#retry, { hidden: true, onclick: () => this.load(jobId, filename, signal) });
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
}

/** With the page's own controls. */
export class Player extends Preview {
  constructor(parts, duration) {
    super(parts);
    const { video, play, time } = parts;
    this.duration = duration;
    play.onclick = video.onclick = () => this.toggle();
    video.ondblclick = () => video.requestFullscreen?.();
    this.addEventListener("time", () => write(time, `${clock(this.time)} / ${clock(duration)}`));
    this.addEventListener("state", () => {
      play.classList.toggle("playing", this.playing);
      assign(play, { ariaLabel: this.playing ? "Pause" : "Play" });
    });
  }

  seek(time) {
    super.seek(clamp(time, 0, this.duration));
  }
}
