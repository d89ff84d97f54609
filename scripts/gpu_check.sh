#!/usr/bin/env bash
# Every GPU test and benchmark, on random weights and with no network, within ten minutes.
# It uses the current Python, which needs the train extra, pytest and hypothesis.
set -uo pipefail
cd "$(dirname "$0")/.."
export HF_HUB_OFFLINE=1 PYTHONPATH="$PWD/src${PYTHONPATH:+:$PYTHONPATH}"
python -c 'import torch; print(torch.cuda.get_device_name())' 2>/dev/null || {
  echo "error: this Python's torch sees no CUDA GPU" >&2
  exit 2
}

status=0
within() { timeout --kill-after=3 "$@" || { echo "FAILED, or over $1 s: ${*:2}" >&2; status=1; }; }

# Only these files are collected, as others import libraries of the dev extra.
mapfile -t files < <(grep -rlE "mark\.gpu" --include="test_*.py" tests)
within 180 python -m pytest -q -m gpu "${files[@]}"
if python -c 'import importlib.util as u; exit(not u.find_spec("vllm"))'; then
  within 90 python -m pytest -q tests/engines/test_vllm.py -k "adapter or served"
fi
visible="${CUDA_VISIBLE_DEVICES:-0}"
export CUDA_VISIBLE_DEVICES="${visible%%,*}"
# Four layers of 7B width keep start-up short and fit, with float32 AdamW state, on a 40 GB card.
speed=(python benchmarks/train_speed.py --random-7b-layers 4 --batch 40 --steps 6 --warmup 3 --pass-tokens 12288)
within 90 "${speed[@]}" --mode direct --peers padded:5:sdpa padded:10:sdpa
within 90 "${speed[@]}" --mode pairwise --peers padded:5:sdpa padded:10:sdpa
if [ -d "${JUDGESMITH_DATA:-}/prometheus-benches" ]; then
  # The peer's prompt comes from the prometheus-eval package.
  within 130 python benchmarks/judge_speed.py --random-7b-layers 8 --rounds 2 --work scores feedback pairs unshared single \
    --contenders "judgesmith|transformers" "generate|sdpa|8|48" "bare|sdpa"
fi
exit $status
