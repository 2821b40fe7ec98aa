import { pause } from "./api.js";

const STALLED_MS = 8000;
const RELINK_MS = 2000;
const SETTLED_MS = 30_000;
const MOST_REFUSALS = 3;

/**
 * A video that outlasts its link and an outage: it takes a fresh link, and goes on where it was.
 * It sends "time" as the playhead moves, even with nothing to play yet, and "state" when `playing` or `notice` changes.
 */
export class Playback extends EventTarget {
  time = 0;
  playing = false;
  notice = "";
  #video;
  #relink = async () => {};
  #isBroken = false;
  /** A video can be read, and says 0, a moment before it tells that it has loaded. */
  #isPlaced = false;
  #stopAt = Infinity;

  constructor(video) {
    super();
    this.#video = video;
    video.onplay = video.onpause = () => {
      if (!video.error) this.#setPlaying(!video.paused);
      this.#tick();
    };
    video.ontimeupdate = () => this.#read();
    video.onemptied = () => (this.#isPlaced = false);
    video.onloadedmetadata = () => {
      this.#isPlaced = true;
      video.currentTime = this.time;
      this.say(video.videoWidth ? "" : "Sound only");
      if (this.playing) this.#start();
    };
  }

  /** `freshLink` gives another link, when `link` fails. */
  open(link, freshLink, signal) {
    const video = this.#video;
    let refusals = 0;
    let heardAt = Date.now();
    let linkedAt = 0;
    let isMending = false;

    this.#relink = async () => {
      if (isMending || signal.aborted) return;
      isMending = true;
      try {
        if (Date.now() - linkedAt > SETTLED_MS) refusals = 0;
        await pause(Math.max(linkedAt + RELINK_MS - Date.now(), 0), signal);
        this.say("Reconnecting…");
        const fresh = await freshLink();
        // The browser reports a file that it cannot get just as it does one that it cannot decode.
        const isThere = await isReachable(fresh);
        refusals = isThere && video.error ? refusals + 1 : 0;
        this.#isBroken = refusals > MOST_REFUSALS;
        if (this.#isBroken) return this.say("This browser cannot play the recording.");
        if (!isThere) this.say("The recording cannot be reached. Trying again…");
        video.src = fresh;
        heardAt = linkedAt = Date.now();
      } finally {
        isMending = false;
      }
    };
    video.onerror = this.#relink;
    video.onprogress = video.onwaiting = video.onseeking = () => (heardAt = Date.now());
    // A connection that hangs raises no error.
    const watchdog = setInterval(() => {
      const wanted = this.playing || video.seeking ? video.HAVE_FUTURE_DATA : video.HAVE_METADATA;
      const isStarved = video.networkState === video.NETWORK_LOADING && video.readyState < wanted;
      if (isStarved && !video.error && !document.hidden && Date.now() - heardAt > STALLED_MS) this.#relink();
    }, RELINK_MS);
    signal.addEventListener("abort", () => {
      clearInterval(watchdog);
      video.removeAttribute("src");
      video.load();
    });
    this.say("");
    video.src = link;
  }

  say(notice) {
    this.notice = notice;
    this.dispatchEvent(new Event("state"));
  }

  seek(time) {
    this.time = time;
    this.#stopAt = Infinity;
    if (this.#isLoaded) this.#video.currentTime = time;
    this.dispatchEvent(new Event("time"));
  }

  play(from, until = Infinity) {
    this.seek(from);
    this.#stopAt = until;
    if (!this.playing) this.toggle();
  }

  toggle() {
    if (!this.#video.src) return;
    this.#setPlaying(!this.playing);
    if (this.playing) this.#start();
    else this.#video.pause();
  }

  get #isLoaded() {
    return this.#isPlaced && this.#video.readyState > 0 && !this.#video.error;
  }

  #start() {
    if (this.#isBroken) this.#relink();
    // A pause that comes before playing has begun rejects the promise, and is no fault.
    else if (!this.#video.error) this.#video.play().catch(() => {});
  }

  #setPlaying(playing) {
    this.playing = playing;
    this.dispatchEvent(new Event("state"));
  }

  // timeupdate comes only four times a second, which would overrun a highlight's end.
  #tick() {
    this.#read();
    if (!this.#video.paused) requestAnimationFrame(() => this.#tick());
  }

  #read() {
    if (!this.#isLoaded) return;
    this.time = this.#video.currentTime;
    if (this.time >= this.#stopAt) {
      this.#stopAt = Infinity;
      this.#video.pause();
    }
    this.dispatchEvent(new Event("time"));
  }
}

function isReachable(url) {
  const firstByte = { headers: { Range: "bytes=0-0" }, cache: "no-store", signal: AbortSignal.timeout(5000) };
  return fetch(url, firstByte).then(
    (response) => response.ok,
    () => false,
  );
}
