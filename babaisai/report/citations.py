"""The works that a paper cites. A test holds them to CITATION.cff."""

from babaisai import __version__

_SHORT = {
    "babaisai": "The babaisai authors",
    "cloos2024baba": "Cloos et al., 2024",
    "babaiseval2025": "fi-le.net, 2025",
    "babaisyou": "Hempuli",
}
BIBTEX = """\
@misc{babaisai,
  author = {{The babaisai authors}},
  title = {{babaisai}},
  howpublished = {Software, version VERSION},
}

@inproceedings{cloos2024baba,
  author = {Cloos, Nathan and Jens, Meagan and Naim, Michelangelo and Kuo, Yen-Ling and
            Cases, Ignacio and Barbu, Andrei and Cueva, Christopher J.},
  title = {{Baba Is AI}: Break the Rules to Beat the Benchmark},
  booktitle = {ICML 2024 Workshop on LLMs and Cognition},
  year = {2024},
  url = {https://arxiv.org/abs/2407.13729},
  code = {https://github.com/nacloos/baba-is-ai},
}

@misc{babaiseval2025,
  author = {{fi-le.net}},
  title = {{Baba is Eval}},
  howpublished = {Blog post},
  year = {2025},
  month = jul,
  url = {https://github.com/lennart-finke/baba_is_eval},
}

@misc{babaisyou,
  author = {{Hempuli}},
  title = {{Baba Is You}},
  howpublished = {Video game},
}
""".replace("VERSION", __version__)


def cited(key: str) -> str:
    """As plain text has it."""
    return f"({_SHORT[key]})"


def with_cite_commands(latex: str) -> str:
    for key in _SHORT:
        latex = latex.replace(f" {cited(key)}", rf"~\cite{{{key}}}", 1)
    return latex
