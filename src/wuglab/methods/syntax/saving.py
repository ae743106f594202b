"""A trained probe on disk: its weights, and all that is needed to make its vectors again."""

import json
import logging
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
from safetensors.torch import load_file, save_file

from wuglab.data.hub import loading
from wuglab.data.provenance import note_snapshot
from wuglab.errors import require
from wuglab.methods.syntax.probes import Probe, ProbeShape, new_probe
from wuglab.methods.syntax.vectors import VectorSettings
from wuglab.results.files import write_json

logger = logging.getLogger(__name__)

FORMAT = 1
PROBES, WEIGHTS, ABOUT = "probes", "probe.safetensors", "probe.json"


@dataclass
class SavedProbe:
    probe: Probe
    vectors: VectorSettings
    seed: int  # Also that of a baseline's random weights.
    model: dict[str, str | None]  # Its name, revision and tokenizer. The name is None for stored vectors.
    training: dict[str, Any] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        about = {"shape": asdict(self.probe.shape), "vectors": asdict(self.vectors), "seed": self.seed}
        write_json(folder / ABOUT, {"format": FORMAT, "model": self.model, **about, "training": self.training})
        save_file({name: own.cpu().contiguous() for name, own in self.probe.state_dict().items()}, folder / WEIGHTS)

    @classmethod
    def load(cls, name: str, revision: str | None = None) -> "SavedProbe":
        """From its folder, or that of a run with one probe. A Hub id stands for the run's folder."""
        folder = Path(name).expanduser()
        root, _, inner = (str(folder), "", "") if folder.exists() else name.partition(f"/{PROBES}/")
        with loading(root, "probe"):
            if not folder.exists():
                folder = (
                    Path(root)
                    if Path(root).exists()
                    else Path(huggingface_hub.snapshot_download(root, revision=revision))
                )
                folder = note_snapshot(root, folder / PROBES / inner if inner else folder)
            found = [*folder.glob(ABOUT), *sorted(folder.glob(f"{PROBES}/*/{ABOUT}"))]
            require(found, f"{name}: holds no {ABOUT}. Name the --output_dir of a probe's run.")
            require(
                len(found) == 1,
                f"{name}: holds {len(found)} probes. Name one, such as {name}/{found[0].parent.relative_to(folder)}.",
            )
            about = json.loads(found[0].read_bytes())
            require(
                about["format"] <= FORMAT, f"{found[0]}: has format {about['format']}, from a later wuglab. Upgrade."
            )
            probe = new_probe(ProbeShape(**about["shape"])).requires_grad_(False)
            probe.load_state_dict(load_file(found[0].with_name(WEIGHTS)))
            return cls(probe, VectorSettings(**about["vectors"]), about["seed"], about["model"], about["training"])


def original_probe(path: Path, shape: ProbeShape) -> Probe:
    """A `predictor.params`, which records nothing but its weights."""
    with loading(str(path), "state dict of this kind of probe"):
        weights = torch.load(path, map_location="cpu", weights_only=True)
        width, rank = weights["linear1.weight"].T.shape if shape.task == "label" else weights["proj"].shape
        require(
            width == shape.width,
            f"{path}: reads vectors of width {width}, and these have {shape.width}. Check the model.",
        )
        probe = new_probe(replace(shape, rank=shape.rank and rank)).requires_grad_(False)
        shapes = [{name: own.shape for name, own in state.items()} for state in (weights, probe.state_dict())]
        require(shapes[0] == shapes[1], f"{path}: is another kind of probe. Check --task and --psd.")
        if rank == width and shape.rank and shape.task != "label":
            logger.warning("%s: is square. If it is not a PSD probe, add --psd false.", path)
        probe.load_state_dict(weights)
    return probe
