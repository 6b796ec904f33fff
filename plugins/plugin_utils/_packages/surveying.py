"""Asks a host what its pip would work from."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._base import options
from ...module_utils._base.options import Args
from ...module_utils._components.pip.survey import Payload, Question, Survey
from ...module_utils._net.network import addresses
from ...module_utils._runtime.call import Call, Draft
from .._transport.host import Host
from .needs import PipNeed

_SHARED = (*options.HOST, *options.NETWORK)


def ask(host: Host, args: Args, draft: Draft | None, questions: Sequence[Question]) -> list[Survey]:
    call: Call = {"query": True, "payload": Payload(questions=list(questions))}
    if draft:
        call["draft"] = draft
    with host.unlogged():
        return list(host.execute("pip_packages", {name: args.get(name) for name in _SHARED}, call)["surveys"])


def question(need: PipNeed, python: str | None, args: Args, access: str = "") -> Question:
    variables = dict(need.variables)
    if need.index_url:
        variables["PIP_INDEX_URL"] = addresses(need.index_url, args.get("mirrors"))[0]
    extra = [addresses(url, args.get("mirrors"))[0] for url in need.extra_index_url]
    return {"python": python, "variables": variables, "extra_indexes": extra, "access": access}
