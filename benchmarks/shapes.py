"""Synthetic rows and random-weight models of a given size. Speed does not depend on their meaning."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForCausalLM, MistralConfig, PreTrainedTokenizerFast

from judgesmith.formats import TokenFormat
from judgesmith.records import DirectCase, DirectRow, PairCase, PairRow, Row

# One token each in common tokenizers.
WORDS = (  # noqa: SIM905
    "time year people way day man thing woman life child world school state family student group country "
    "problem hand part place case week company system program question work night point home water room"
).split()


def make_rows(
    tokens: TokenFormat, mode: str, prompts: int, shared: int, responses: int, response: int, feedback: int
) -> list[Row]:
    """For each prompt, `responses` graded responses or all their pairs. Lengths vary by a fifth."""
    random = Random(0)

    def text(length: int) -> str:
        return " ".join(random.choices(WORDS, k=round(length * random.uniform(0.8, 1.2))))

    template = len(tokens.prompts([DirectCase(instruction="", response="", rubric="x")])[0])
    rows: list[Row] = []
    for _ in range(prompts):
        third = max(1, (shared - template) // 3)
        common = {"rubric": text(third), "instruction": text(third), "reference": text(third)}
        answers = [text(response) for _ in range(responses)]
        for index, answer in enumerate(answers):
            if mode == "direct":
                case = DirectCase(response=answer, **common)
                rows.append(DirectRow(id=len(rows), case=case, label=index % 5 + 1, feedback=text(feedback)))
                continue
            for other in answers[:index] + answers[index + 1 :]:
                pair = PairCase(response_a=answer, response_b=other, **common)
                rows.append(PairRow(id=len(rows), case=pair, label="A", feedback=text(feedback)))
    return rows


def save_7b_shape(folder: Path, layers: int, texts: Sequence[str] = ()) -> None:
    """Mistral-7B's width with random weights and a word-level tokenizer, made without a network."""
    import torch

    split = pre_tokenizers.Whitespace()
    found = Counter(word for text in texts for word, _ in split.pre_tokenize_str(text)).most_common(31_000)
    vocabulary = dict.fromkeys(["<unk>", "</s>", "A", "B", *"12345", *WORDS, *dict(found)])
    words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(vocabulary)}, "<unk>"))
    words.pre_tokenizer = split
    template = "{% for m in messages %}{{ m.content }} </s> {% endfor %}"
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, eos_token="</s>", chat_template=template)
    tokenizer.save_pretrained(folder)
    config = MistralConfig(num_hidden_layers=layers, sliding_window=None, eos_token_id=1)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
