"""A result may be someone else's, so what it brings along cannot reach beyond the input."""

import json

import pytest

from basketry import local
from basketry.errors import InputError
from basketry.input.where import selected
from basketry.input.where.stored import confined

SALES = "o,sku,Size (cm),at\n1,a,3,2024-01-01\n1,b,3,2024-01-01\n2,a,30,2024-02-01\n2,b,30,2024-02-01\n"


def stored(where):
    return confined({"where": where})["where"]


@pytest.mark.parametrize(
    "where",
    [
        "sku IN (SELECT _c0 FROM csv.`private.csv`)",
        "EXISTS (SELECT 1 FROM text.`private.csv`)",
        "sku = (FROM text.`private.csv` SELECT max(value))",
        "sku = reflect('java.lang.String', 'valueOf', 1)",
        "sku = `java_method`('java.lang.String', 'valueOf', 1)",
        "sku = shop.lower(sku)",
        "sku = current_user",
        "sku = identifier('reflect')('java.lang.String', 'valueOf', 1)",
        "exists(array(1), x -> x = 1)",
        "timestampdiff('DAY, at, at) + length(current_user()) + timestampdiff(DAY', at, at) > 0",
    ],
)
def test_a_stored_expression_may_use_nothing_but_listed_functions_and_columns(passing, where):
    with pytest.raises(InputError, match=r"stored expression|no column|Syntax error"):
        passing(stored(where), SALES)


@pytest.mark.parametrize(
    "where",
    [
        "IF(month(to_date(at)) = 2, 'late', 'early') = 'late'",
        "CAST(`Size (cm)` AS decimal(5, 1)) BETWEEN 4 AND 40 AND upper(sku) NOT LIKE 'C%'",
        "at + INTERVAL 1 DAY > DATE '2024-01-05' AND nullif(sku, 'c') IS NOT NULL AND o % 2 IN (0)",
    ],
)
def test_everyday_expressions_run_again(passing, where):
    assert passing(stored(where), SALES) == "22"


@pytest.fixture
def foreign(tmp_path):
    """Makes a result whose stored options were changed by hand."""
    (sales := tmp_path / "sales.csv").write_text(SALES)
    (tmp_path / "private.csv").write_text("sku,aisle\na,secret\nb,secret\n")

    def foreign(**request):
        result = local.mine(sales, basket="o", item="sku", by="Size (cm)", min_count=1, min_confidence=0)
        result.save(tmp_path / "result")
        manifest = json.loads((path := tmp_path / "result" / "manifest.json").read_text())
        path.write_text(json.dumps(manifest | {"request": manifest["request"] | request}))
        return tmp_path / "result", sales

    return foreign


@pytest.mark.parametrize("command", ["recommend", "evaluate"])
def test_a_stored_segment_cannot_read_a_file(cli, engine, foreign, tmp_path, command):
    by = f"(SELECT max(value) FROM text.`{tmp_path / 'private.csv'}`)"
    output = ["-o", tmp_path / "suggested"] if command == "recommend" else []
    outcome = cli(command, *foreign(by=[by]), *output, "--engine", engine.name)
    assert outcome.status == 2
    assert "uses a subquery" in outcome.err


def test_a_column_with_brackets_in_its_name_is_no_function(cli, foreign):
    assert cli("evaluate", *foreign(where="o = 1")).status == 0


def test_text_in_quotes_is_never_replaced_by_a_variable(engine, table_of):
    table = table_of("sku\na\n", engine)
    (batch,) = selected(engine, table, [0], ["concat(sku, '${env:PATH}')"])[0].collect()
    assert batch[1].to_pylist() == ["a${env:PATH}"]
