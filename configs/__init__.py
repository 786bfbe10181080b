"""The shipped training configs, and in `studies/` the shipped studies."""

from pathlib import Path


def shipped(folder: str = "") -> dict[str, Path]:
    return {
        path.stem: path for path in sorted(Path(__file__).parent.joinpath(folder).glob("*.toml"))
    }
