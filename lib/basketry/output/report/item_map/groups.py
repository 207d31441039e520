"""Grouping linked items, and laying the groups out. The same links always give the same map."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import networkx as nx

Point = tuple[float, float]

# So many items name a group, unless only one would be left.
_MAIN_ITEMS = 3
# No screen has room for more. NetworkX would also need SciPy from 500 on.
_LAID_OUT_GROUPS, _LAID_OUT_ITEMS = 40, 200


class ItemMap(NamedTuple):
    """The graph's nodes are numbers, since sets of text have another order in each process."""

    ids: list[str]  # of each node
    graph: nx.Graph  # each edge has its link's figures, and its strength as `weight`
    groups: list[list[int]]  # those with the most extra baskets first, and within each its main items first

    def group_name(self, group: int, names: Mapping[str, str]) -> str:
        nodes = self.groups[group]
        main = [
            names[self.ids[node]] for node in (nodes[:_MAIN_ITEMS] if nodes[_MAIN_ITEMS + 1 :] else nodes)
        ]
        if rest := len(nodes) - len(main):
            main.append(f"{rest:,} more")
        return " and ".join([", ".join(main[:-1]), main[-1]])

    def item_layout(self, group: int) -> dict[int, Point]:
        """Where the group's main items stand, within 1 of its middle."""
        nodes = self.groups[group][:_LAID_OUT_ITEMS]
        members, own = set(nodes), nx.empty_graph(nodes)
        own.add_edges_from(edge for edge in self.graph.edges(nodes) if edge[1] in members)
        return _layout(own)

    def bridges(self) -> nx.Graph:
        """The first groups, and the strength of all the links between each two."""
        first = self.groups[:_LAID_OUT_GROUPS]
        group_of = {node: group for group, nodes in enumerate(first) for node in nodes}
        strengths: Counter[tuple[int, ...]] = Counter()
        for a, b, weight in self.graph.edges(data="weight"):
            if a in group_of and b in group_of and group_of[a] != group_of[b]:
                strengths[tuple(sorted((group_of[a], group_of[b])))] += weight
        bridges = nx.empty_graph(len(first))
        bridges.add_weighted_edges_from((*ends, strength) for ends, strength in strengths.items())
        return bridges

    def group_layout(self) -> dict[int, Point]:
        bridges = self.bridges()
        # A slight pull towards the first group keeps those with no bridge from drifting far off.
        bridges.add_weighted_edges_from((0, group, 0.2) for group in list(bridges)[1:] if not bridges[group])
        return _layout(bridges)


def grouped(links: Sequence[Mapping[str, Any]]) -> ItemMap:
    """Louvain's communities among the links of `Links.of`."""
    ids = sorted({link[end] for link in links for end in "ab"})
    node_of, graph = {item: node for node, item in enumerate(ids)}, nx.empty_graph(len(ids))
    for link in links:
        graph.add_edge(node_of[link["a"]], node_of[link["b"]], weight=link["strength"], link=link)
    # Modularity merges ever larger groups as a graph grows, unless the resolution grows with it.
    resolution = max(1.0, math.sqrt(len(ids)) / 7)
    communities = nx.community.louvain_communities(graph, resolution=resolution, seed=0) if links else []
    # A group holds together by its own links, and an item on its own is none.
    parts = [
        part
        for each in communities
        for part in nx.connected_components(graph.subgraph(each))
        if len(part) > 1
    ]
    extra = {node: _extra_baskets(graph, node, part) for part in parts for node in part}
    groups = [sorted(part, key=lambda node: (-extra[node], node)) for part in parts]
    return ItemMap(ids, graph, sorted(groups, key=lambda nodes: (-sum(extra[node] for node in nodes), nodes)))


def _extra_baskets(graph: nx.Graph, node: int, group: set[int]) -> float:
    links = (edge["link"] for other, edge in graph[node].items() if other in group)
    return round(math.fsum(link["freq"] - link["expected_freq"] for link in links), 6)


def _layout(graph: nx.Graph) -> dict[int, Point]:
    places = nx.spring_layout(graph, seed=0) if len(graph) > 2 else nx.circular_layout(graph)
    reach = max((math.hypot(*place) for place in places.values()), default=0) or 1
    return {node: (round(float(x) / reach, 2), round(float(y) / reach, 2)) for node, (x, y) in places.items()}
