import shlex
import site
import sys

from jobs.processes import run, succeed
from prerequisites import ROOT
from tiny import TINY_SETTINGS, set_flags


def test_the_wheel_runs_the_recipe_and_english_outside_the_checkout(tiny_corpus, tmp_path):
    succeed([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT])
    succeed([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"])
    (wheel,) = tmp_path.glob("*-py3-none-any.whl")
    pip = (sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python")
    succeed([*pip, "install", "--no-deps", "--no-index", wheel])
    # The dependencies are borrowed. The checkout is not, as .pth files do not chain.
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])

    flags = ("--corpus-dir", tiny_corpus, "--stop-stage", "2", *set_flags(*TINY_SETTINGS))
    succeed([tmp_path / "venv/bin/chainlab", "run", *flags], seconds=300, cwd=tmp_path)

    assert (tmp_path / "prompts/data/test_hires/feats.scp").exists()
    assert str(packages / "chainlab/share") in (tmp_path / "prompts/path.sh").read_text()
    assert (tmp_path / "prompts/config.yaml").exists()
    shipped = {path.name for path in packages.glob("chainlab/share/steps/**/*.sh")}
    assert shipped == {path.name for path in ROOT.glob("steps/**/*.sh")}

    lacking = "from chainlab.errors import require_extra; require_extra('train', 'absent')"
    cure = run([tmp_path / "venv/bin/python", "-c", lacking]).stderr.splitlines()[-1]
    assert "onnxscript" in succeed([*shlex.split(cure), "--no-index", "--dry-run"], cwd=tmp_path)

    command = [tmp_path / "venv/bin/chainlab", "transcribe", "english"]
    said = succeed([*command, tiny_corpus / "vm-nomore.wav"], seconds=900, cwd=tmp_path)
    assert "vm-nomore\tNo more messages" in said
