import subprocess


def ffmpeg(arguments, path):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments.split(), path], check=True)
    return path


def picture(colour, size="64x36", length_s=1, rate=5):
    return f"-f lavfi -i color={colour}:{size}:{rate}:d={length_s}"


def tone(hertz, length_s=1):
    return f"-f lavfi -i sine=f={hertz}:r=48000:d={length_s}"
