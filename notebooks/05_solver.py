# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Which models can do the task?
#
# **Small models only guess at the paper's tasks. So we teach one, the solver, and add a model of 3
# billion parameters that beats chance on half of them, given examples.** Each of the paper's findings is then tested
# on all three kinds.
#
# The paper is about models that *reason* with their shapes, and a model that cannot answer tells us
# little about how answers are reached. You will see how a model is scored and taught, and how we know
# that it has learned. The chapter runs in about half a minute.

# %% tags=["parameters"]
profile = "book"

# %% [markdown]
# ## Small models only guess
#
# We count an answer as right if the model finds it the likeliest of the three names. So chance is a
# third.

# %%
import torch

import shapehappens as sh

model, tokenizer = sh.load_model("HuggingFaceTB/SmolLM2-135M-Instruct", device="cpu")
prompts = sh.make_task("date", n=36, seed=0)


def accuracy(rows):
    return sh.record(model, rows, tokenizer=tokenizer, sites=["LP"]).accuracy


print(f"It gets {accuracy(prompts):.0%} right.")

# %% [markdown]
# Our **small models** are three families, which differ in architecture, tokenizer and training data:
# SmolLM2, GPT-2 and Pythia. They have 124 million to 1.7 billion parameters. Can any do any of the eight
# tasks?

# %% tags=["hide-input"]
import pandas as pd

from shapehappens.experiments import results
from shapehappens.experiments.pages import charts
from shapehappens.experiments.pages.notebook import figure, table
from shapehappens.experiments.solver.lessons import lesson, questions
from shapehappens.profiles import get_profile

settings = get_profile(profile)
small = pd.concat(
    [results("temporal", profile)["accuracy"], results("scale", profile)["accuracy"]]
)
small = small.drop_duplicates(["model", "task"])
bars = charts.bars(
    small, "share", "accuracy", by="model", control="chance", width=105, step=13
)
figure(
    charts.panels(bars, small, "task", 4),
    "Accuracy with 95% intervals, as in the paper's Fig. 9. The white dot is chance.",
    "Eight panels of bars. Nearly all of them end close to one third.",
)

# %% [markdown]
# No model reaches 0.4 on any task. The paper finds much the same of its Qwen and Gemma models; its Llamas
# do better.
#
# The paper keeps only the prompts that a model answers correctly. For a model at chance, that would
# select prompts by its habits, such as favouring one position. So we keep them all.
#
# ## Teaching it
#
# To *fine-tune* a model is to train it a little further. The loss looks only at which name comes next, so
# nothing tells the model what shape to use. Here are six steps on six prompts.

# %% tags=["nbval-ignore-output"]
taught, exam = prompts[:6], prompts[6:]
batch = tokenizer(
    list(taught["text"]), padding=True, padding_side="left", return_tensors="pt"
)
names = torch.tensor([tokenizer(" " + name).input_ids[0] for name in taught["answer"]])

model.requires_grad_(False)
top = model.model.layers[-4:].requires_grad_(True)  # only the last four blocks learn
optimiser = torch.optim.Adam(top.parameters(), lr=3e-4)
for _ in range(6):
    logits = model(**batch, logits_to_keep=1).logits[:, -1]
    torch.nn.functional.cross_entropy(logits, names).backward()
    optimiser.step()
    optimiser.zero_grad()
learned, tested = accuracy(taught), accuracy(exam)
print(f"Right on {learned:.0%} of what it was taught, and on {tested:.0%} of the rest.")

# %% [markdown]
# It has memorised six answers, and learned nothing. So a real course needs ever new lessons, and an exam
# that cannot be passed from memory.
#
# A **lesson** is three statements with independent dates, and every question that singles out one of the
# three people.

# %% tags=["hide-input"]
example = questions([lesson(seed=1, role="taught")])
end = example.loc[0, "P3_end"] + len(".")
print(example.loc[0, "text"][:end])
table(
    example[["skill", "answer"]].set_axis(
        example["text"].str[end:].str.strip().rename("cue")
    ),
    "The questions of one lesson.",
)

# %% [markdown]
# We train the 135M model on such lessons for 400 steps, and call the result the
# [**solver**](../book/glossary.md#solver). Its word vectors and the first six of its 30 blocks stay as
# they were. We do it three times, with *seeds* that draw different lessons.
#
# Its exam uses names that it was never taught, and combinations of months that it was never taught. Does
# it pass?

# %% tags=["hide-input"]
curve, marks = (
    results("teaching", profile)[name].query("solver != 'control'")
    for name in ("curve", "exam")
)
lines = charts.curves(
    curve, "accuracy", "accuracy", by="skill", x="step", width=175, height=150
)
figure(
    charts.panels(lines, curve, "solver"),
    f"Accuracy on {settings.solvers.course.exam} held-out lessons during training. A step has {settings.solvers.course.batch} lessons.",
    "For each seed, six curves rise from a third. The question about the month is the first to rise.",
)
table(
    marks.pivot_table("share", "solver", "skill", sort=False),
    f"Each seed's accuracy in the final exam, on {settings.solvers.exam} further lessons.",
)

# %% [markdown]
# All three have learned the task: each gets 90% or more on every skill. Every seed counts in every
# result.
#
# Training one solver takes about 20 minutes on one AMD EPYC core with bfloat16, and the book does not
# repeat it unless [you ask](../book/scale.md#solvers). [Nine more solvers](18_other_solvers.ipynb) learn
# three of the other tasks.
#
# ## A model of the paper's size
#
# The solver learned these questions and nothing else, and may answer them in a way of its own. The
# paper's models were not taught, and its main ones have about 3 billion parameters. So we also take
# SmolLM3-3B, **the 3B model**, and change none of its weights.
#
# It gets its chat template and three solved examples, [a
# format](18_other_solvers.ipynb#how-should-we-ask-the-3b-model) that we chose on prompts which we then
# set aside. Which tasks can it do?

# %% tags=["hide-input"]
larger = results("larger", profile)
passed, again = (
    larger["exam"],
    larger["accuracy"].query("model == @settings.larger.model.label"),
)
both = pd.concat([passed.assign(run="exam"), again.assign(run="further prompts")])
figure(
    charts.panels(
        charts.bars(both, "share", "accuracy", by="task", control="chance", width=200),
        both,
        "run",
    ),
    f"The 3B model on {settings.larger.exam} prompts of each task, with 95% intervals. A pass could be luck, so each is measured again on {again['n'].max()} more. The white dot is chance.",
    "In the exam four intervals lie wholly above chance, and on further prompts all four do again.",
)

# %% [markdown]
# It passes four of the eight: `date`, `date_temperature`, `duration` and `periodic`. But it is far from
# perfect, and gets about half of `date` right. It is also slow, so we can study it on few prompts.
#
# ## Take-aways
#
# - The small models show what pre-training puts into a model, but they cannot answer.
# - The solver can, and comes in three seeds, but it is no general model.
# - The 3B model is the nearest to the paper's, and our evidence on it is the thinnest.
#
# ## Exercises
#
# **What can a small model do?** (Medium, 10 minutes.) Load a fresh copy, and score it on `next_month`,
# which has only one statement. *Hint:* chance is now one in twelve. You should see it get most of them
# right.

# %% tags=["hide-cell", "solution"]
# Solution
easy = sh.make_task("next_month", n=24, seed=0)
easily = sh.record("HuggingFaceTB/SmolLM2-135M-Instruct", easy).accuracy
print(f'"{easy["text"][0]}" It gets {easily:.0%} right.')

# %% tags=["remove-cell", "checks"]
# What the prose above claims.
from shapehappens.experiments.pages.checks import assert_near, checking

if profile == "book":
    with checking("No model reaches 0.4 on any task"):
        assert small["share"].max() < 0.4
    with checking("It has memorised six answers, and learned nothing"):
        assert learned == 1 and tested < 0.5
    with checking(
        "Its exam uses names that it was never taught, and combinations of months"
    ):
        met = [
            {
                part
                for each in (lesson(seed, role) for seed in range(500))
                for part in (*each.names, tuple(sorted(each.groups)))
            }
            for role in ("taught", "exam")
        ]
        assert not met[0] & met[1]
    with checking("each gets 90% or more on every skill"):
        assert marks["share"].min() >= 0.9
    with checking("It passes four of the eight"):
        four = ["date", "date_temperature", "duration", "periodic"]
        assert [list(t.query("above_chance")["task"]) for t in (passed, again)] == [
            four
        ] * 2
    with checking("gets about half of `date` right"):
        assert_near(again["share"].iloc[0], 0.5, within=0.05)
    with checking("You should see it get most of them right"):
        assert easily > 0.6
