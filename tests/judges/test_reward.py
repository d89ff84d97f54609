import pytest

from judgesmith import InputError, Judge, JudgeReward, JudgmentFailed
from tests import tiny
from tests.engines.loopback import asked, chat


@pytest.fixture
def echo(server):
    """A judge whose verdict is the response."""
    server.answer = lambda body: chat(f"[RESULT] {asked(body).split()[-1]}")
    return Judge.load(server.url)


def test_a_failure_gets_its_own_prompts_mean(echo):
    batch = {"prompts": list("aaabbcc"), "completions": list("25x1xxx")}
    logged = {}
    assert JudgeReward(echo)(**batch, log_metric=logged.__setitem__) == [2, 5, 3.5, 1, 1, None, None]
    assert logged == {"rewards/judge/failed": 4 / 7}
    assert JudgeReward(echo, on_failure="none")(**batch) == [2, 5, None, 1, None, None, None]
    with pytest.raises(JudgmentFailed, match="4 of 7"):
        JudgeReward(echo, on_failure="raise")(**batch)


def test_conversations_and_columns_reach_the_judge(echo, server):
    used_a_tool = [
        {"role": "assistant", "tool_calls": [{}]},
        {"role": "tool", "content": "1"},
        {"role": "assistant", "content": "4"},
    ]
    rewards = JudgeReward(echo, "Shared?")(
        prompts=[[{"role": "user", "content": text}] for text in ("First", "Second")],
        completions=[used_a_tool, [{"role": "assistant", "content": "2"}]],
        rubric=[{"criteria": "Own?", "levels": None}, None],
        reference=["Gold", None],
        topic=["x", "y"],
    )
    first, second = sorted(map(asked, server.bodies), key=lambda prompt: "Second" in prompt)
    assert rewards == [4, 2] and first.endswith("Response\n4")
    assert "Own?" in first and "Gold" in first and "Shared?" in second and "Gold" not in second


def test_columns_of_another_length_or_a_bare_text_are_refused(echo):
    with pytest.raises(InputError, match="completions: 1 values for 2"):
        JudgeReward(echo)(["a", "b"], ["1"])
    with pytest.raises(InputError, match="rubric: expected a list"):
        JudgeReward(echo)(["a", "b"], ["1", "2"], rubric="ab")


def test_the_trainers_autocast_does_not_reach_the_judge(tiny_judge):
    import torch

    with Judge.load(tiny_judge, backend="transformers", dtype="float32") as judge:
        with torch.autocast("cpu", torch.bfloat16), torch.enable_grad():
            rewards = JudgeReward(judge, tiny.RUBRIC)(["Task 1"] * 5, tiny.WORDS)
        graded = judge.grade([{"response": w} for w in tiny.WORDS], instruction="Task 1", rubric=tiny.RUBRIC)
    assert rewards == pytest.approx([each.verdict.expected_score for each in graded], abs=1e-4)


def step(policy, rewards, out):
    """One GRPO step on four completions of one prompt."""
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    sizes = {"per_device_train_batch_size": 4, "num_generations": 4, "max_completion_length": 3}
    config = GRPOConfig(out, max_steps=1, learning_rate=1e-2, use_cpu=True, bf16=False, **sizes)
    rows = Dataset.from_list([{"prompt": "Task 1", "rubric": tiny.RUBRIC}])
    trainer = GRPOTrainer(str(policy), rewards, config, rows)
    trainer.train()
    return trainer


def test_a_grpo_step_follows_the_judges_scores(tiny_base, tiny_judge, tmp_path):
    import torch

    with Judge.load(tiny_judge, backend="transformers", dtype="float32", min_label_mass=0) as judge:
        trainer = step(tiny_base, JudgeReward(judge, name="nice"), tmp_path)
        rows = [{"response": text} for text in trainer._logs["completion"]]
        graded = judge.grade(rows, instruction="Task 1", rubric=tiny.RUBRIC)
    scores = torch.tensor([each.verdict.expected_score for each in graded])
    assert list(trainer._logs["rewards"]["nice"]) == pytest.approx(scores.tolist(), abs=1e-3)
    advantages = (scores - scores.mean()) / (scores.std() + 1e-4)
    assert list(trainer._logs["advantages"]) == pytest.approx(advantages.tolist(), abs=1e-2)
    trained = trainer.model.state_dict()
    assert all(not torch.equal(trained[name], before) for name, before in tiny.weights(tiny_base).items())


@pytest.mark.parametrize(("on_failure", "punished"), [("neutral", False), ("none", True)])
def test_beside_another_reward_trl_punishes_a_none(tiny_base, server, tmp_path, on_failure, punished):
    verdicts = iter(["x", "3", "4", "5"])
    server.answer = lambda body: chat(f"[RESULT] {next(verdicts)}")

    def constant(prompts, **_):
        return [1.0] * len(prompts)

    reward = JudgeReward(Judge.load(server.url, concurrency=1), on_failure=on_failure)
    advantages = sorted(step(tiny_base, [reward, constant], tmp_path)._logs["advantages"])
    # Rewards of 4, 3, 4 and 5 leave the failure in the middle; 0, 3, 4 and 5 put it last.
    assert advantages == pytest.approx([-1.39, 0, 0.46, 0.93] if punished else [-1.22, 0, 0, 1.22], abs=0.01)
