"""Input and results on an S3 server, on loopback, through Arrow alone."""

import json
import os
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import oracle
from basketry import local
from basketry.errors import InputError
from basketry.locations.locate import locate
from store.stored import run_in, write_run

BASKETS = [["tea", "milk"], ["tea", "milk"], ["tea"], ["jam"]]
KILLED_WRITE = """
import signal, sys
from basketry.locations.location import ArrowFiles
from store.stored import stop_after, write_run
stop_after(int(sys.argv[2]), signal.SIGKILL, ArrowFiles)
write_run(sys.argv[1], "later")
"""


@pytest.fixture(scope="module")
def server():
    from moto.server import ThreadedMotoServer

    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_ACCESS_KEY_ID", "testing")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "testing")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        started = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        started.start()
        url = f"http://127.0.0.1:{started.get_host_and_port()[1]}"
        patch.setenv("AWS_ENDPOINT_URL", url)
        yield url
        started.stop()


@pytest.fixture
def bucket(server):
    import boto3

    boto3.client("s3", endpoint_url=server).create_bucket(Bucket=(name := uuid.uuid4().hex))
    return f"s3://{name}"


@pytest.mark.parametrize("name", ["embedded", pytest.param("spark", marks=pytest.mark.slow)])
def test_baskets_are_read_from_a_bucket_and_their_result_is_replaced_there(name, bucket, tmp_path):
    locate(f"{bucket}/sales/day 1.csv").write("".join(",".join(each) + "\n" for each in BASKETS).encode())
    path = f"{bucket}/sales [1]"
    local.mine(f"{bucket}/sales", min_count=2).save(path)
    locate(f"{path}/notes.txt").write(b"mine")
    # A process of its own, since the workers of a Spark that is running already lack the credentials.
    command = [sys.executable, "-m", "basketry", "mine", f"{bucket}/sales/*.csv", "--min-count", "1"]
    subprocess.run([*command, "-o", path, "--overwrite", "--engine", name], check=True)
    assert local.load(path).manifest["engine"] == name
    assert oracle.itemsets_of(local.load(path).itemsets) == oracle.frequent(BASKETS, 1)
    assert local.load(path.replace("s3:", "s3a:")).export(tmp_path / "out.csv") == 4
    assert "notes.txt" in locate(path).entries()
    assert sorted(locate(bucket).entries()) == ["sales", "sales [1]"]


def test_typed_files_and_a_delta_table_are_read_from_a_bucket(bucket, tmp_path, monkeypatch):
    rows = pa.table({"items": BASKETS})
    pq.write_table(rows, tmp_path / "a.parquet")
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, BASKETS)))
    pytest.importorskip("deltalake").write_deltalake(tmp_path / "table", rows)
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        locate(f"{bucket}/day 1/{file.relative_to(tmp_path).as_posix()}").write(file.read_bytes())
    monkeypatch.setenv("AWS_ALLOW_HTTP", "true")
    for path in ("*/*.parquet", "day 1/a.jsonl", "day 1/table"):
        found = local.mine(f"{bucket}/{path}", min_count=1).itemsets
        assert oracle.itemsets_of(found) == oracle.frequent(BASKETS, 1)
    with pytest.raises(InputError, match="Delta"):
        local.mine(f"{bucket}/day 1/table/*.parquet", min_count=1)


def test_an_empty_object_hides_no_folder_and_no_key_is_left_out(server, bucket):
    import boto3

    def put(key, content):
        boto3.client("s3", endpoint_url=server).put_object(Bucket=bucket[5:], Key=key, Body=content)

    for key in ("sales", "sales/2024", "sales/2025_$folder$", "sales/2026/"):
        put(key, b"")
    for year in (2024, 2025, 2026):
        put(f"sales/{year}/a.csv", b"tea,milk\n")
    for path in ("sales", "sales/*/*.csv", "sales/**/a.csv"):
        assert local.mine(f"{bucket}/{path}", min_count=1).manifest["baskets"] == 3
    put("sales/2024//b.csv", b"jam\n")
    with pytest.raises(InputError, match="sales/2024//"):
        local.mine(f"{bucket}/sales", min_count=1)


def test_a_bucket_that_does_not_exist_is_the_user_s_to_correct(server):
    with pytest.raises(InputError, match="Cannot write s3://absent/result"):
        write_run("s3://absent/result", "first")


@pytest.mark.parametrize("steps", [[10], pytest.param(range(2, 40, 3), marks=pytest.mark.slow)])
def test_a_kill_in_the_middle_of_a_swap_leaves_a_whole_result(bucket, steps):
    path, torn = f"{bucket}/result", False
    write_run(path, "earlier")
    locate(f"{path}/notes.txt").write(b"mine")
    for step in steps:
        command = [sys.executable, "-c", KILLED_WRITE, path, str(step)]
        if (status := subprocess.run(command, cwd=Path(__file__).parents[1]).returncode) == 0:
            break
        assert status == -signal.SIGKILL
        torn |= "manifest.json" not in locate(path).entries()
        assert run_in(path) in ("earlier", "later")
        write_run(path, "earlier")
        assert list(locate(bucket).entries()) == ["result"]
        assert len(locate(path).files()) == 4
    assert torn
