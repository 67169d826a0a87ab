"""For test_spark.py: fit on two executors, directly and over Spark Connect, and kill one of them in each fit.

python lose_executors.py COHORT.parquet FREE_PORT
"""

import json
import os
import re
import signal
import sys
import threading
from unittest.mock import patch

import pyspark
from pyspark.sql import SparkSession

import lsa_duck as ld
from lsa_duck.engine.spark import Spark
from lsa_duck.engine.spark_session import SETTINGS

STUDY = {"folds": 2, "fractions": [0.01]}


def fit_with_a_loss(path, **where):
    """The kill comes while other threads are at work, and strikes an executor that holds rows of the risk table."""
    fetch, once = Spark._fetch, threading.Lock()

    def fetch_after_a_kill(engine, statement):
        table = re.search(rf"{engine.prefix}table_\d+_stored_\d+", statement)
        if table and engine.in_lane and once.acquire(blocking=False):
            holders = engine.session.sql(f"select reflect('java.lang.ProcessHandle', 'current') from {table[0]}")
            os.kill(int(holders.collect()[0][0]), signal.SIGKILL)
        return fetch(engine, statement)

    with patch.object(Spark, "_fetch", fetch_after_a_kill):
        fit = ld.cv_lsa(data=path, engine="spark", **STUDY, **where)
    return [*fit.coef_, *fit.mean_loss_]


def main(path, port):
    os.environ |= {"SPARK_HOME": pyspark.__path__[0], "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_SCALA_VERSION": "2.13"}
    quick = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1"
    settings = {
        "spark.driver.extraJavaOptions": quick,
        "spark.executor.extraJavaOptions": quick,
        "spark.sql.shuffle.partitions": 2,
        "spark.locality.wait": "1h",  # so that a task runs where its rows are
        "spark.shuffle.io.maxRetries": 0,
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
    }
    spark = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=SETTINGS | settings).getOrCreate()
    try:
        fits = [fit_with_a_loss(path)]
        left = len(spark.catalog.listTables())
        spark._jvm.org.apache.spark.sql.connect.service.SparkConnectService.start(spark._jsc.sc())
        fits.append(fit_with_a_loss(path, spark_master=f"sc://127.0.0.1:{port}"))
    finally:
        spark.stop()
    print(json.dumps({"fits": fits, "views_left": left}))


if __name__ == "__main__":
    main(*sys.argv[1:])
