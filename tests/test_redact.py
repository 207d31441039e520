import pytest

from basketry.redact import redact


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("s3a://KEY:hunter2@bucket/a.csv", "s3a://***@bucket/a.csv"),
        ("s3a://KEY:hun/ter+2@bucket/a@b.csv", "s3a://***@bucket/a@b.csv"),
        ("ftp://me:hun@ter2@host/a", "ftp://***@host/a"),
        ("https://hunter2@host/a", "https://***@host/a"),
        ("wasbs://me:hunter2@account/a", "wasbs://***@account/a"),
        ("https://host/a.csv?sv=1&sig=hunter2&se=3 failed", "https://host/a.csv?*** failed"),
        ("https://host/a?X-Amz-Credential=k&X-Amz-Signature=hunter2", "https://host/a?***"),
        ("sc://host:443/;token=hunter2;use_ssl=true", "sc://host:443/;token=***;use_ssl=true"),
        ("jdbc:postgresql://host/db?user=me&password=hunter2", "jdbc:postgresql://host/db?***"),
        ("jdbc:sqlserver://host;password={hun;ter2};x=1", "jdbc:sqlserver://host;password=***;x=1"),
        ("jdbc:sqlserver://host:1433;password=hun@ter2", "jdbc:sqlserver://host:1433;password=***"),
        ("jdbc:oracle:thin:me/hunter2@host:1521:db", "jdbc:oracle:thin:***@host:1521:db"),
        ("spark.hadoop.fs.s3a.secret.key=hun ter;2", "spark.hadoop.fs.s3a.secret.key=***"),
        ("--conf fs.azure.account.key.shop=hunter2== -o out", "--conf fs.azure.account.key.shop=*** -o out"),
        (
            "spark.driver.extraJavaOptions=-Ddb.password=hunter2 -Xss4m",
            "spark.driver.extraJavaOptions=-Ddb.password=*** -Xss4m",
        ),
    ],
)
def test_credentials_are_hidden(text, expected):
    assert redact(text) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "abfss://container@account.dfs.core.windows.net/sales",
        "hdfs://namenode:8020/user/me@example.com/day=1",
        "file:///data/a:b@c.csv",
        "s3a://bucket/part-?.csv",
        "https://host/a.csv?version=3",
        "spark.sql.shuffle.partitions=8",
        "design=modern",
        "pass=2",
    ],
)
def test_other_text_is_unchanged(text):
    assert redact(text) == text
