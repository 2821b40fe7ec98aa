"""The environment that suits a process which runs a queue's steps. Its libraries read it as they load."""

# glibc would return each layer's buffers to the system, and faulting them in again, in small pages,
# takes 40% of the time of Whisper's encoder. Other C libraries ignore this.
_MALLOC = {"arena_max": 1, "mmap_max": 0, "trim_threshold": 2**28, "hugetlb": 1}


def child_settings(queue: str) -> dict[str, str]:
    # Threads that spin while they wait starve the other queue.
    settings = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}
    if queue == "gpu":
        settings["GLIBC_TUNABLES"] = ":".join(
            f"glibc.malloc.{name}={value}" for name, value in _MALLOC.items()
        )
    return settings
