"""No data file makes us run its code, unless the user names a .zip or says that she trusts it."""

import base64
import io
import json
import pickle
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from formats import FORMATS
from kit import EXAMPLES

import jb_agents
import jb_env
from jb_agents.learner import Learner
from jb_agents.training import context, resuming
from jb_env.cli import main

torch = pytest.importorskip("torch")
pytest.importorskip("stable_baselines3")
pytestmark = pytest.mark.filterwarnings("ignore")

ID, MARK = "JB-Ice-v0", Path("unpickled")
TINY = {"n_envs": 2, "n_steps": 8, "batch_size": 16}
TORCH_PPO = f"{EXAMPLES / 'torch_ppo.py'}:TorchPPO"


class Harmless:
    def __reduce__(self):
        return Path.touch, (MARK,)


def written(save):
    save(file := io.BytesIO())
    return file.getvalue()


PLAIN = pickle.dumps(Harmless())
AS_NUMPY = written(lambda file: np.save(file, np.array([Harmless()])))
AS_TORCH = written(lambda file: torch.save(Harmless(), file))


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("jb_env.cli.commands.watch.has_screen", lambda: False)


def plant(path, member=None):
    """In the form in which a careless reader of this file, or of one member, would unpickle it."""
    if path.suffix not in (".zip", ".npz"):
        path.write_bytes(AS_TORCH if path.suffix == ".pt" else PLAIN)
        return
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if "data" in members:
        entry = {":type:": "", ":serialized:": base64.b64encode(PLAIN).decode()}
        members["data"] = json.dumps(json.loads(members["data"]) | {"planted": entry})
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            is_planted = name.endswith((".npy", member or ".npy"))
            archive.writestr(
                name, (AS_NUMPY if ".npy" in name else AS_TORCH) if is_planted else content
            )


def train(**arguments):
    options = {"settings": TINY, "max_episode_steps": 3, "progress": False, "folder": "made"}
    return jb_agents.train(ID, 16, **options | arguments)


def use(run, *more):
    """Every command that takes a run. Each works or gives its one line."""
    commands = [
        f"evaluate {run} --episodes 1",
        f"compare {run} --episodes 1 -o table.md",
        f"watch {run}",
        f"record {run} -o one.replay",
        f"train {run} --resume --steps 32",
    ]
    statuses = [main([*each.split(), *(more if "train" in each else ())]) for each in commands]
    assert not MARK.exists()
    assert set(statuses) <= {0, 2}
    return statuses


@pytest.mark.parametrize(
    "arguments",
    [{}, {"learner": "sb3"}, {"learner": "sb3", "obs_type": "grid_dict"}, {"learner": TORCH_PPO}],
    ids=["fast", "sb3", "sb3 without a policy file", "the torch example"],
)
def test_no_command_unpickles_a_file_of_a_run(arguments):
    run = train(**arguments)
    more = ["--learner", TORCH_PPO] if arguments.get("learner") == TORCH_PPO else []
    files = [path for path in run.rglob("*") if path.is_file() and path.name != "run.json"]
    # A damaged file sends the reader on to the next, so it meets them all.
    for member in (None, ".pth") if arguments.get("learner") == "sb3" else (None,):
        for path in files:
            plant(path, member)
        copy = shutil.copytree(run, Path(f"copy{member}"))
        is_whole = member is None and arguments.get("learner") == "sb3"
        assert use(copy, *more)[0] == (0 if is_whole else 2)


def test_the_planted_pickles_work_and_a_zip_that_the_user_names_is_unpickled():
    for read in (
        lambda: np.load(io.BytesIO(AS_NUMPY), allow_pickle=True),
        lambda: torch.load(io.BytesIO(AS_TORCH), weights_only=False),
    ):
        read()
        MARK.unlink()
    run = train(learner="sb3", obs_type="grid_dict")
    plant(run / "model.zip")
    env = jb_env.make(ID, obs_type="grid_dict", max_episode_steps=9)
    obs = env.reset(seed=0)[0]
    shutil.rmtree(run / "checkpoints")
    rebuilt = jb_agents.load(run, env).probabilities(obs)
    assert not MARK.exists()
    assert np.array_equal(jb_agents.load(run / "model.zip", env).probabilities(obs), rebuilt)
    assert MARK.exists()


@pytest.mark.parametrize("learner", ["fast", "rllib"])
def test_a_zip_in_another_learners_run_is_never_opened(learner):
    run = shutil.copytree(
        FORMATS / "0.3.0" / {"fast": "runs/fast"}.get(learner, "learners/rllib"), Path("run")
    )
    for path in list(run.rglob("*.npz")):
        path.unlink()
    plant(shutil.copy(FORMATS / "0.3.0/learners/ppo/model.zip", run / "model.zip"))
    assert use(run)[:4] == [2] * 4


def test_an_rllib_run_is_scored_from_its_policy_and_resumed_only_with_trust(monkeypatch, capsys):
    class ConnectedError(Exception):
        pass

    class RLlib(Learner):
        suffix, _uses_ray, _checked = "", True, dict

    def connected(_):
        raise ConnectedError

    monkeypatch.setattr(resuming, "class_for", lambda _: RLlib)
    monkeypatch.setattr(context, "class_of", lambda _: RLlib)
    monkeypatch.setattr("jb_agents.training.runner.connected", connected)
    run = shutil.copytree(FORMATS / "0.3.0/learners/rllib", Path("run"))
    assert len([plant(path) for path in run.rglob("*.pkl")]) > 3
    assert use(run, "--steps", "128") == [0, 0, 0, 0, 2]
    assert "add --trust" in capsys.readouterr().err
    with pytest.raises(ConnectedError):
        main(["train", "run", "--resume", "--steps", "128", "--trust"])


def test_a_run_cannot_name_a_module_as_its_id():
    run = train(learner="sb3", obs_type="grid_dict")
    Path("planted.py").write_text(f"open({str(MARK)!r}, 'w').close()")
    document = json.loads((run / "run.json").read_text()) | {"env_id": f"planted:{ID}"}
    (run / "run.json").write_text(json.dumps(document))
    with pytest.raises(jb_env.FormatError, match="env_id"):
        jb_agents.load(run, jb_env.make(ID, obs_type="grid_dict"))
    assert use(run) == [2] * 5


def test_no_command_unpickles_a_file_that_it_is_given():
    np.savez("a.npz", header=np.array([Harmless()]))
    for name in ("a.replay", "a.toml", "a.bmp", "a.txt", "group/group.json"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(PLAIN)
    commands = f"evaluate {ID} --agent a.npz", "record a.replay", f"train {ID} --recipe a.toml"
    for words in (*commands, "check a.bmp", "check a.txt", "compare group", "gauntlet a.npz"):
        assert main(words.split()) == 2
    assert not MARK.exists()
