"""The process that `apart.read_apart` starts. It takes a file's name and path, and prints lines of JSON."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from components.knowledge.reading import Unreadable, read_file
from components.knowledge.reading.limits import limit_this_process
from components.retrieval.terms import terms_of


def _say(**news: object) -> None:
    sys.stdout.write(json.dumps(news) + "\n")
    sys.stdout.flush()


def main(name: str, path: str) -> None:
    limit_this_process()
    try:
        content = read_file(name, Path(path).read_bytes(), lambda share: _say(read=share))
    except Unreadable as error:
        _say(refused=asdict(error.remark))
        return
    _say(count=len(content.passages), remark=content.remark and asdict(content.remark))
    for passage in content.passages:
        _say(passage=asdict(passage), terms=terms_of(f"{passage.heading}\n{passage.text}"))


if __name__ == "__main__":
    main(*sys.argv[1:])
