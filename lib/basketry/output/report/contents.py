"""What the report shows, gathered from a result of any size."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from basketry.output.report.differences import difference_listings
from basketry.output.report.item_map.links import Link, Links, companions_as_pairs, why_no_map
from basketry.output.report.judging import Judge
from basketry.output.report.listings import Listing, item_listing, pair_listing, stored_listing
from basketry.output.report.scopes import Scope, is_mined, scopes_of
from basketry.results import KINDS
from basketry.store.readable import Readable

if TYPE_CHECKING:
    from basketry.output.report.item_map.groups import ItemMap

# The most links on the first map, and on those of the other scopes together.
MAP_LINKS = 10_000


@dataclass(frozen=True)
class Contents:
    scopes: list[Scope]
    listings: dict[str, Listing]  # in the order of the page
    links: list[list[Link]]  # for each scope, the strongest first
    maps: list["ItemMap | None"]
    link_totals: list[int]

    def shortened(self) -> "Contents":
        """With two thirds of the rows and links."""
        listings = {
            id: replace(each, rows=each.rows[: len(each.rows) * 2 // 3]) for id, each in self.listings.items()
        }
        links = [each[: len(each) * 2 // 3] for each in self.links]
        return replace(self, listings=listings, links=links, maps=list(map(_map_of, links)))

    @property
    def is_empty(self) -> bool:
        return not any(self.links) and not any(len(each.rows) for each in self.listings.values())


def gather(result: Readable) -> Contents:
    scopes, links = scopes_of(result), Links()
    judge, has_map = Judge(result, scopes), why_no_map(result) is None
    listings = []
    if is_mined(result):
        listings.append(
            pair_listing(result, map(links.add, judge.pairs()) if has_map else judge.pairs(), scopes)
        )
    elif has_map:
        for pairs in companions_as_pairs(judge):
            links.add(pairs)
    for kind in reversed(KINDS.values()):
        # The other commands store itemsets only for the counts of single items.
        if result.has(kind.name) and (kind is result.kind or is_mined(result)):
            listings.append(stored_listing(result, kind, scopes, judge))
    listings.append(item_listing(result, judge.singles, scopes, listings))
    listings += difference_listings(result, scopes)
    found = [links.of(at) for at in range(len(scopes))]
    kept = [found[0][:MAP_LINKS], *(each[: _share(each, found[1:])] for each in found[1:])]
    return Contents(
        scopes, {each.id: each for each in listings}, kept, list(map(_map_of, kept)), list(map(len, found))
    )


def _share(own: list[Link], all_links: list[list[Link]]) -> int:
    return -(-MAP_LINKS * len(own) // max(sum(map(len, all_links)), 1))


def _map_of(links: list[Link]) -> "ItemMap | None":
    if not links:
        return None
    # NetworkX is slow to load.
    from basketry.output.report.item_map.groups import grouped

    return grouped(links)
