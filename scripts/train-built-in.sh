#!/usr/bin/env bash
# Trains the built-in models again. DATA holds audio-clips/, crowd/, shot-types/ and soccernet/,
# with the untranslated transcripts and the camera labels unpacked into the games' folders.
set -euo pipefail
data=${1:?usage: train-built-in.sh DATA [audio|video|football|open]}
models=$(dirname "$0")/../matchreel/models
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

audio() {
    local background=()
    for sound in "$data"/crowd/ambience.ogg "$data"/crowd/chant[1-6].opus; do
        background+=(--background "$sound")
    done
    matchreel train "$data/audio-clips" --out "$work/audio.zip" "${background[@]}" \
        --credit "Clips from daiwik-swaminathan/566Project, labelled by its authors. Ambience by giddster, \
through dulvui/pocket-broomball. Chants from pedrodel26/Football-Chants-Youtube. The gradient boosting's \
features were chosen among seven variants on the same three groups, so its figures are optimistic." \
        --terms "The clips are broadcast excerpts and, like the chants, state no licence. The ambience is CC0. \
YAMNet is Apache-2.0."
}

video() {
    matchreel train "$data/shot-types" --out "$work/video.zip" --sport football \
        --highlight goal-mouth --highlight crowd \
        --credit "Stills from weronikazak/cnn-match-highlights, labelled by its author. This is a proxy: the \
labels are types of football shot, not highlights, and the figures say only how well those are told apart." \
        --terms "The stills are broadcast excerpts and state no licence. The backbone, timm/resnet18.a1_in1k, \
is Apache-2.0 and was trained on ImageNet."
}

football() {
    matchreel train "$data/soccernet/train" --out "$work/football.zip" --hold-out 0 \
        --credit "Labels and replays from SoccerNet-v2 (Deliège et al., 2021), commentary from SoccerNet-Echoes (Gautam et \
al., 2024) and editors' cuts from SoccerHigh (Díaz-Juan, Ballester and Haro, 2025). The word vectors draw on \
sentence-transformers/all-MiniLM-L6-v2. Each cross-validated figure is of one network, not the ensemble, and \
the settings were chosen on the same matches." \
        --terms "SoccerNet-v2: research, non-commercial. SoccerNet-Echoes: research and education; commercial \
use needs written permission. SoccerHigh: CC BY-NC-SA 4.0. all-MiniLM-L6-v2: Apache-2.0."
}

open() {
    matchreel train "$models/../training/open" --out "$work/open.zip" \
        --credit "The script's lines are model-written, and the matches are generated from them. Word lists, \
word frequencies and word meanings come from sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 and \
all-MiniLM-L6-v2. No weight, word or line is taken from SoccerNet or other real commentary. The design, the \
generator's settings and the thresholds were checked, and revised, by scores and errors on SoccerNet's training \
games. Its validation games were scored once for the model before this one, and twice for this one: the first run covered too much, so the threshold was chosen again, on the training games." \
        --terms "No restricted data was used, so nothing in the training data bars commercial use. Both \
encoders are Apache-2.0."
}

for model in ${2:-audio video football open}; do
    "$model"
    python -m zipfile -e "$work/$model.zip" "$models/$model"
done
