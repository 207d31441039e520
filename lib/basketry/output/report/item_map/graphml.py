"""The map's graph as GraphML, for Gephi and its like."""

import re
from pathlib import Path

import networkx as nx
import pyarrow as pa
import pyarrow.compute as pc

from basketry.errors import InputError
from basketry.output.labels import as_text, item_names
from basketry.output.report.item_map.groups import grouped
from basketry.output.report.item_map.links import FIGURES, Links, companions_as_pairs, why_no_map
from basketry.output.report.judging import Judge
from basketry.output.report.names import labels_of
from basketry.output.report.scopes import is_mined, scopes_of
from basketry.store.readable import Readable

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_graphml(result: Readable, path: Path) -> int:
    """Write the map that the result's report opens on. Returns its number of links."""
    if (reason := why_no_map(result)) is not None:
        raise InputError(
            reason or "A graph needs pairs of items, from a result of mine, rules or companions."
        )
    scopes, links = scopes_of(result)[:1], Links()
    judge = Judge(result, scopes)
    for pairs in judge.pairs() if is_mined(result) else companions_as_pairs(judge):
        links.add(pairs)
    found = grouped(links.of(0))
    ids = pa.array(found.ids, pa.string())
    names = dict(zip(found.ids, item_names(ids, labels_of(result)).to_pylist(), strict=True))
    freq = judge.singles["freq"].take(pc.index_in(ids, as_text(judge.singles["item"].combine_chunks())))
    graph = nx.Graph(segment=_writable(scopes[0].name)) if scopes[0].name else nx.Graph()
    for node, (item, baskets) in enumerate(zip(found.ids, freq.to_pylist(), strict=True)):
        graph.add_node(node, label=_writable(names[item]), item=_writable(item), freq=baskets or 0)
    for group, nodes in enumerate(found.groups):
        graph.add_nodes_from(nodes, group=group + 1, group_name=_writable(found.group_name(group, names)))
    for a, b, link in found.graph.edges(data="link"):
        graph.add_edge(a, b, weight=link["strength"], **{name: link[name] for name in FIGURES})
    with path.open("wb") as file:
        nx.write_graphml_xml(graph, file, named_key_ids=True)
    return graph.number_of_edges()


def _writable(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)
