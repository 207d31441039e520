"""Drop-ins for the classes of `pyspark.ml.fpm`. docs/migrating.md lists where they differ on purpose."""

import json
from typing import Any

import pyarrow as pa
from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasPredictionCol
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsWritable,
    MLReadable,
    MLReader,
    MLWritable,
    MLWriter,
)
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType

from basketry.api import Result, load, mine, sequences
from basketry.engine.spark.types import arrow_schema, spark_schema
from basketry.errors import InputError
from basketry.pipeline.serving.rules import RuleRows
from basketry.store.contents import MODEL_METADATA


class _FPGrowthParams(HasPredictionCol):
    itemsCol: Param[str] = Param(Params._dummy(), "itemsCol", "items column name", TypeConverters.toString)
    minSupport: Param[float] = Param(
        Params._dummy(),
        "minSupport",
        "The least share of the rows that hold a frequent itemset.",
        TypeConverters.toFloat,
    )
    minConfidence: Param[float] = Param(
        Params._dummy(),
        "minConfidence",
        "The least confidence of a rule. Itemsets ignore it.",
        TypeConverters.toFloat,
    )
    numPartitions: Param[int] = Param(
        Params._dummy(),
        "numPartitions",
        "Accepted and unused: Basketry sizes its own tasks.",
        TypeConverters.toInt,
    )

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(minSupport=0.3, minConfidence=0.8, itemsCol="items", predictionCol="prediction")

    def getItemsCol(self) -> str:
        return self.getOrDefault(self.itemsCol)

    def getMinSupport(self) -> float:
        return self.getOrDefault(self.minSupport)

    def getMinConfidence(self) -> float:
        return self.getOrDefault(self.minConfidence)

    def getNumPartitions(self) -> int:
        return self.getOrDefault(self.numPartitions)

    def setItemsCol(self, value: str) -> Any:
        return self._set(itemsCol=value)

    def setMinConfidence(self, value: float) -> Any:
        return self._set(minConfidence=value)

    def setPredictionCol(self, value: str) -> Any:
        return self._set(predictionCol=value)


class FPGrowthModel(Model, _FPGrowthParams, MLWritable, MLReadable["FPGrowthModel"]):
    """`result` is the Basketry result behind the model, with all its measures and filters."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result
        self._with_rules: dict[float, Result] = {}

    @property
    def freqItemsets(self) -> DataFrame:
        return self.result.itemsets.select("items", "freq")

    @property
    def associationRules(self) -> DataFrame:
        return self._rules().rules().select("antecedent", "consequent", "confidence", "lift", "support")

    def _rules(self) -> Result:
        if (confidence := self.getMinConfidence()) not in self._with_rules:
            self._with_rules = {confidence: self.result.with_rules(min_confidence=confidence)}
        return self._with_rules[confidence]

    def _transform(self, dataset: DataFrame) -> DataFrame:
        if self.getPredictionCol() in dataset.columns:
            raise InputError(f"Column {self.getPredictionCol()} already exists.")
        carts = dataset.select(F.col(self.getItemsCol())).schema
        if not isinstance(carts[0].dataType, ArrayType):
            raise InputError(
                f"Column {self.getItemsCol()} must be an array, and is {carts[0].dataType.simpleString()}."
            )
        rules = self._rules().outcome
        scorer = RuleRows.of_result(rules).gather(all_baskets=True).scorer("confidence")
        cart_type = arrow_schema(carts).types[0]
        list_type = spark_schema(rules.schema("rules"))["consequent"].dataType

        def predict(carts: pa.Array) -> pa.Array:
            return scorer.predictions(carts)

        def predict_in_pandas(carts):  # type: ignore[no-untyped-def]  # Spark would read the hints.
            return predict(pa.array(carts, cart_type, from_pandas=True)).to_pandas()

        # A UDF leaves the other columns in the JVM, so they may be of any type.
        if hasattr(F, "arrow_udf"):
            udf = F.arrow_udf(predict, list_type)  # type: ignore[call-overload]
        else:
            udf = F.pandas_udf(predict_in_pandas, list_type)  # type: ignore[call-overload]
        return dataset.withColumn(self.getPredictionCol(), udf(F.col(self.getItemsCol())))

    def write(self) -> MLWriter:
        return _ModelWriter(self)

    @classmethod
    def read(cls) -> MLReader["FPGrowthModel"]:
        return _ModelReader()


class FPGrowth(
    Estimator[FPGrowthModel], _FPGrowthParams, DefaultParamsWritable, DefaultParamsReadable["FPGrowth"]
):
    """Frequent itemsets, with MLlib's Params and defaults."""

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self.setParams(**params)

    def setParams(self, **params: Any) -> "FPGrowth":
        return self._set(**_known(self, params))

    def setMinSupport(self, value: float) -> "FPGrowth":
        return self._set(minSupport=value)

    def setNumPartitions(self, value: int) -> "FPGrowth":
        return self._set(numPartitions=value)

    def _fit(self, dataset: DataFrame) -> FPGrowthModel:
        baskets = dataset.select(F.col(self.getItemsCol()).alias("items"))
        # MLlib takes a support of 0 to mean every itemset that occurs.
        result = mine(baskets, min_support=self.getMinSupport() or None, min_count=1)
        return self._copyValues(FPGrowthModel(result)._resetUid(self.uid))


class PrefixSpan(Params):
    """Frequent sequences, with MLlib's Params and defaults. `basketry.sequences` also has times and gaps."""

    minSupport: Param[float] = Param(
        Params._dummy(),
        "minSupport",
        "The least share of the rows that hold a frequent sequence.",
        TypeConverters.toFloat,
    )
    maxPatternLength: Param[int] = Param(
        Params._dummy(), "maxPatternLength", "The most items in a sequence.", TypeConverters.toInt
    )
    maxLocalProjDBSize: Param[int] = Param(
        Params._dummy(),
        "maxLocalProjDBSize",
        "Accepted and unused: Basketry sizes its own tasks.",
        TypeConverters.toInt,
    )
    sequenceCol: Param[str] = Param(
        Params._dummy(), "sequenceCol", "The column with each row's array of steps.", TypeConverters.toString
    )

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._setDefault(
            minSupport=0.1, maxPatternLength=10, maxLocalProjDBSize=32_000_000, sequenceCol="sequence"
        )
        self.setParams(**params)

    def setParams(self, **params: Any) -> "PrefixSpan":
        return self._set(**_known(self, params))

    def getMinSupport(self) -> float:
        return self.getOrDefault(self.minSupport)

    def getMaxPatternLength(self) -> int:
        return self.getOrDefault(self.maxPatternLength)

    def getMaxLocalProjDBSize(self) -> int:
        return self.getOrDefault(self.maxLocalProjDBSize)

    def getSequenceCol(self) -> str:
        return self.getOrDefault(self.sequenceCol)

    def setMinSupport(self, value: float) -> "PrefixSpan":
        return self._set(minSupport=value)

    def setMaxPatternLength(self, value: int) -> "PrefixSpan":
        return self._set(maxPatternLength=value)

    def setMaxLocalProjDBSize(self, value: int) -> "PrefixSpan":
        return self._set(maxLocalProjDBSize=value)

    def setSequenceCol(self, value: str) -> "PrefixSpan":
        return self._set(sequenceCol=value)

    def findFrequentSequentialPatterns(self, dataset: DataFrame) -> DataFrame:
        """`sequence` and `freq`."""
        histories = dataset.select(F.col(self.getSequenceCol()).alias("steps"))
        kind = histories.schema[0].dataType
        if not (isinstance(kind, ArrayType) and isinstance(kind.elementType, ArrayType)):
            raise InputError(
                f"Column {self.getSequenceCol()} must be an array of arrays, and is {kind.simpleString()}."
            )
        support, longest = self.getMinSupport() or None, self.getMaxPatternLength()
        result = sequences(histories, items="steps", min_support=support, min_count=1, max_length=longest)
        return result.sequences.select("sequence", "freq")


def _known(owner: Params, params: dict[str, Any]) -> dict[str, Any]:
    if unknown := [name for name in params if not owner.hasParam(name)]:
        raise TypeError(f"{type(owner).__name__} has no Param {unknown[0]}.")
    return {name: value for name, value in params.items() if value is not None}


class _ModelWriter(MLWriter):
    """A saved model is a stored result, with the Params in its manifest."""

    def __init__(self, model: FPGrowthModel) -> None:
        super().__init__()
        self._model = model

    def overwrite(self) -> MLWriter:
        self.shouldOverwrite = True
        return self

    def save(self, path: str) -> None:
        # MLWriter would delete the earlier model before it writes the new one.
        model = self._model
        params = {param.name: model.getOrDefault(param) for param in model.params if model.isSet(param)}
        with model.result.outcome.saving(path, self.shouldOverwrite, model=True) as draft:
            draft.manifest = draft.manifest | {"model": {"uid": model.uid, "params": params}}
            # This is where a Pipeline looks for the class of a stage.
            described = {"class": "basketry.ml.FPGrowthModel", "uid": model.uid, "paramMap": params}
            (draft.folder / MODEL_METADATA).write(json.dumps(described).encode())


class _ModelReader(MLReader[FPGrowthModel]):
    def load(self, path: str) -> FPGrowthModel:
        model = FPGrowthModel(load(self.sparkSession, path))
        saved = model.result.manifest.get("model", {"uid": model.uid, "params": {}})
        return model._resetUid(saved["uid"])._set(**saved["params"])
