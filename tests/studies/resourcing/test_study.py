import csv
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from sutler import examples
from sutler.agents.seeker.config import build
from sutler.cli.commands.study_resourcing import resourcing
from sutler.protocols.errors import BadInput
from sutler.studies.resourcing.figures import calibration_error
from sutler.studies.resourcing.folder import run_folder
from sutler.studies.resourcing.study import Study
from sutler.studies.resourcing.trial import Run, Trial, run_trial
from sutler.studies.resourcing.worlds import RECIPES, SEEKER, Recipe, World, find_recipe
from tests.coalitions import write

BANDIT = "sutler.examples.strategy:Bandit"


def test_the_command_reproduces_the_paper_and_writes_its_files(tmp_path):
    app = typer.Typer()
    app.command()(resourcing)
    export = tmp_path / "dialogues.jsonl"
    options = ["--runs=1", "--tasks=150", "--workers=1", f"--out={tmp_path}", f"--dialogues={export}"]
    result = CliRunner().invoke(app, options, catch_exceptions=False)
    assert "Table II" in result.output
    assert {path.name for path in tmp_path.glob("*.png")} == {"figure-5.png", "figure-6.png", "regret.png"}
    last = {row["strategy"]: row for row in csv.DictReader((tmp_path / "paper.csv").read_text().splitlines())}
    assert float(last["rl+dt"]["messages"]) < 320 < 450 < float(last["rl-dt"]["messages"])
    rows = {
        row["strategy"]: row for row in csv.DictReader((tmp_path / "comparison.csv").read_text().splitlines())
    }
    assert float(rows["omniscient"]["regret"]) == 0
    assert float(rows["rl+dt"]["ratio"]) > 1.5
    moves = Counter()
    for dialogue in map(json.loads, export.read_text().splitlines()):
        if int(dialogue["task"][1:]) > 100:
            moves[dialogue["strategy"]] += sum(move["move"] != "ack" for move in dialogue["moves"])
    assert {name: count / 50 for name, count in moves.items()} == pytest.approx(
        {name: float(row["messages"]) for name, row in rows.items()}
    )


def test_the_omniscient_seeker_beats_a_plugged_in_strategy_in_every_world():
    standings = Study(["all"], [BANDIT], runs=1, tasks=60).run(workers=1).standings
    assert [row.world for row in standings if row.strategy == BANDIT and row.regret.value > 0] == list(
        RECIPES
    )


def test_the_omniscient_seeker_states_true_chances():
    run = run_trial(Trial("noisy", RECIPES["noisy"], "omniscient", 0, 500, attempts=4, abstain=True))
    assert calibration_error([run]) < 0.04


def test_calibration_error_does_not_let_errors_in_different_tenths_cancel():
    none = np.zeros(0)
    run = Run(none, none, none, np.array([0.25, 0.25, 0.75, 0.75]), np.array([1.0, 0, 1, 0]), 0.0, b"")
    assert calibration_error([run]) == 0.25


def test_dialogues_do_not_depend_on_the_hash_seed():
    script = (
        "import sys; from sutler.studies.resourcing.study import *;"
        "trials = Study(['handbook'], ['bayes,covering'], runs=1, tasks=40, dialogues=Path()).trials()[1];"
        "sys.stdout.buffer.writelines(run_trial(trial).dialogues for trial in trials)"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second != b""


def test_the_car_world_grants_what_the_data_accepts(shared):
    world = World(find_recipe("car", shared / "data" / "car.csv"), seed=0, tasks=400)
    policy = world.eras[0].policies["provider-1"]
    effects = [policy.judge(SEEKER, task.resource, 1, task.facts).effect for task in world.eras[0].tasks]
    assert effects.count("permit") / 400 == pytest.approx(518 / 1728, abs=0.07)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"worlds": ["moon"]}, "unknown world 'moon'"),
        ({"worlds": ["car"]}, "needs --car"),
        ({"strategies": ["nowhere:Thing"]}, "can't load"),
        ({"strategies": ["bayes(exploration=)"]}, "can't read the parameters"),
        ({"strategies": ["bayes(haste=2, speed=3)"]}, "no parameter 'haste': it takes exploration"),
        ({"strategies": ["rl+dt(haste=2)"]}, "no parameter 'haste': it takes none"),
        ({"strategies": ['bayes(exploration="some")']}, "must be a number"),
        ({"strategies": ["bayes(exploration=-1)"]}, "from 0 to 100"),
        ({"runs": 10_000, "tasks": 100_000}, "fewer runs"),
    ],
)
def test_bad_options_are_refused_before_any_work(options, complaint):
    with pytest.raises(BadInput, match=complaint):
        Study(**options).trials()


def test_a_file_that_is_not_the_car_data_is_refused(tmp_path):
    (tmp_path / "car.csv").write_text("a,b\n1,2\n")
    with pytest.raises(BadInput, match="not the Car Evaluation data"):
        Study(["car"], car=tmp_path / "car.csv").trials()


def command(folder, *options):
    app = typer.Typer()
    app.command()(resourcing)
    CliRunner().invoke(app, ["--workers=1", f"--out={folder}", *options], catch_exceptions=False)


def read(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_coalitions_folder_is_a_world_and_the_raw_rows_give_the_figures(tmp_path):
    starter = Path(examples.__file__).parent / "starter"
    strategies = f"--strategy={BANDIT}(prior=1),{BANDIT},bayes(exploration=0)"
    command(tmp_path, f"--world={starter}", strategies, "--runs=2", "--seed=5", "--attempts=4")
    rows, curves = read(tmp_path / "tasks.csv"), read(tmp_path / "regret.csv")
    assert {(row["seeker"], row["seed"]) for row in rows} == {
        (seeker, seed) for seeker in ("medical-team", "shelter-team") for seed in "56"
    }
    *standings, _ = read(tmp_path / "comparison.csv")
    for standing in standings:
        regrets = [float(row["regret"]) for row in rows if row["strategy"] == standing["strategy"]]
        end = [row for row in curves if row["strategy"] == standing["strategy"]][-1]
        assert np.mean(regrets) == pytest.approx(float(standing["regret"]), abs=1e-3)
        assert (end["regret"], end["regret_margin"]) == (standing["regret"], standing["regret_margin"])
    assert standings[0]["regret"] == standings[1]["regret"]
    assert "<svg" in (tmp_path / "regret.svg").read_text()


def test_parameters_reach_a_strategy():
    assert build(f"{BANDIT}(prior = 2.5)", None, Random(0)).prior == 2.5


def test_nine_in_ten_confident_statements_are_true(tmp_path):
    command(tmp_path, "--beliefs", "--world=capped,silent-finite-capped", "--runs=1", "--tasks=200")
    sure = [row["true"] for row in read(tmp_path / "beliefs.csv") if float(row["confidence"]) >= 0.9]
    assert sure.count("True") >= 0.9 * len(sure) > 12


def test_lessons_cut_a_newcomers_regret(tmp_path):
    command(tmp_path, "--lessons", "--world=paper", "--runs=1", "--tasks=30")
    rows = [row for row in read(tmp_path / "lessons.csv") if row["case"] == "newcomer"]
    alone, sharing = (sum(float(row[key]) for row in rows) for key in ("regret_alone", "regret_sharing"))
    assert sharing < alone / 1.5


def test_the_seekers_of_a_folder_share_lessons_as_their_files_say(tmp_path):
    plan = "id,resource,purpose\n" + "".join(f"t{number},sandbags,repair\n" for number in range(4))

    colleagues = ('"seeker", organisation = "blue"', '"seeker", organisation = "red"')

    def first_chances(share_with):
        files = {f"members/{name}.toml": f'plan = "plan.csv"\n{share_with}' for name in ("crew", "rival")}
        folder = write(tmp_path, {"plan.csv": plan, "coalition.toml": colleagues, **files})
        run = run_folder(Trial(str(folder), Recipe(), "bayes", 0, 8, attempts=1, abstain=False))
        return max(run.chances[0], run.chances[4])

    assert first_chances("") > first_chances("share_with = []") + 0.1
