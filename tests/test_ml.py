import pytest
from pyspark.ml import Pipeline, PipelineModel, fpm
from pyspark.ml.linalg import Vectors

import oracle
from basketry import InputError
from basketry.ml import FPGrowth, FPGrowthModel

BASKETS = [[f"item {item}" for item in basket] for basket in oracle.random_baskets(5, 80, 9, 5)]


def rules(model):
    rows = model.associationRules.collect()
    return {(frozenset(r[0]), tuple(r[1])): pytest.approx((r.confidence, r.lift, r.support)) for r in rows}


def predictions(model, carts):
    return sorted((str(row["items"]), sorted(row.prediction)) for row in model.transform(carts).collect())


def test_itemsets_rules_and_predictions_are_those_of_mllib(frame):
    baskets, asked = frame([*BASKETS, None]), {"minSupport": 4.5 / len(BASKETS), "minConfidence": 0.4}
    ours, theirs = FPGrowth(**asked).fit(baskets), fpm.FPGrowth(**asked).fit(baskets)
    assert oracle.itemsets_of(ours.freqItemsets) == {
        tuple(sorted(i)): n for i, n in theirs.freqItemsets.collect()
    }
    assert rules(ours) == {key: values.expected for key, values in rules(theirs).items()} != {}
    assert predictions(ours, baskets) == predictions(theirs, baskets)
    for name in ("freqItemsets", "associationRules"):
        assert getattr(ours, name).dtypes == getattr(theirs, name).dtypes


def test_the_params_and_their_defaults_are_those_of_mllib(spark):
    def defaults(estimator):
        return {p.name: estimator.hasDefault(p) and estimator.getOrDefault(p) for p in estimator.params}

    assert defaults(FPGrowth()) == defaults(fpm.FPGrowth())


@pytest.mark.portable
def test_a_saved_model_keeps_its_params_and_takes_a_new_confidence_at_once(frame, tmp_path):
    model = FPGrowth(minSupport=0.1, predictionCol="next").fit(frame(oracle.letters("ab*2 a*2 cb")))
    model.save(str(tmp_path / "model"))
    model.setMinConfidence(0.6).write().overwrite().save(str(tmp_path / "model"))
    loaded, carts = FPGrowthModel.load(str(tmp_path / "model")), frame([["a"], ["b"], None], 1)
    assert (loaded.uid, loaded.getMinConfidence(), len(rules(loaded))) == (model.uid, 0.6, 2)
    assert len(rules(loaded.setMinConfidence(0.5))) == 3
    assert sorted(row["next"] for row in loaded.transform(carts).collect()) == [[], ["a"], ["b"]]


def test_it_is_a_stage_of_a_pipeline_beside_columns_of_any_type(spark, tmp_path):
    data = spark.createDataFrame(
        [([1, 2], Vectors.dense(1)), ([1], Vectors.dense(2))], ["bought", "features"]
    )
    pipeline = Pipeline(stages=[FPGrowth(itemsCol="bought").setMinConfidence(0.5)])
    pipeline.save(str(tmp_path / "pipeline"))
    Pipeline.load(str(tmp_path / "pipeline")).fit(data).save(str(tmp_path / "fitted"))
    scored = PipelineModel.load(str(tmp_path / "fitted")).transform(data).collect()
    assert [(row.features[0], row.prediction) for row in scored] == [(1, []), (2, [2])]


@pytest.mark.portable
def test_carts_of_another_type_are_matched_by_value(frame, spark):
    model = FPGrowth(minSupport=0.5).fit(frame([[1, 2]], 1))
    carts = spark.sql("SELECT * FROM VALUES (array(1.0D)), (array(1.9D, null)) AS carts(items)")
    assert predictions(model, carts) == [("[1.0]", [2]), ("[1.9, None]", [])]
    with pytest.raises(InputError, match="must be an array"):
        model.transform(spark.sql("SELECT '1' AS items"))


@pytest.mark.slow
def test_a_model_that_mllib_saved_is_replaced_only_on_request(frame, tmp_path):
    baskets, path = frame([[1, 2]], 1), str(tmp_path / "model")
    fpm.FPGrowth().fit(baskets).save(path)
    model = FPGrowth().fit(baskets)
    with pytest.raises(InputError):
        model.save(path)
    model.write().overwrite().save(path)
    assert FPGrowthModel.load(path).freqItemsets.count() == 3
