#!/usr/bin/env python3
"""Fit a Parquet cohort on two Spark executor processes on loopback, and print what it cost.

python benchmarks/on_spark.py COHORT.parquet
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

import lsa_duck as ld
from lsa_duck.engine.spark_session import PLANNING, SETTINGS

os.environ |= {"SPARK_HOME": pyspark.__path__[0], "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_SCALA_VERSION": "2.13"}

with tempfile.TemporaryDirectory() as logs:
    started = time.perf_counter()
    settings = {"spark.executor.memory": "4g", "spark.driver.memory": "4g", "spark.sql.shuffle.partitions": 2}
    settings |= {"spark.eventLog.enabled": True, "spark.eventLog.dir": logs, "spark.eventLog.compress": False}
    settings |= {"spark.eventLog.rolling.enabled": False, "spark.driver.extraJavaOptions": PLANNING}
    spark = SparkSession.builder.master("local-cluster[2,1,4096]").config(map=SETTINGS | settings).getOrCreate()
    fit = ld.cv_lsa(data=spark.read.parquet(sys.argv[1]), debug_sql=os.environ.get("DEBUG_SQL"))
    seconds = time.perf_counter() - started
    spark.stop()
    (log,) = (path for path in Path(logs).iterdir() if not path.name.startswith("."))
    tasks = [
        json.loads(line)["Task Metrics"] for line in log.open() if line.startswith('{"Event":"SparkListenerTaskEnd"')
    ]

fit.save("lsa_duck_out")
shuffled = sum(task["Shuffle Write Metrics"]["Shuffle Bytes Written"] for task in tasks)
working = sum(task["Executor CPU Time"] for task in tasks) / 1e9
queries = fit.results_.provenance.queries
print(f"{seconds:.0f} s, {queries} queries, {working:.0f} s of executor CPU, {shuffled / 1e6:.0f} MB shuffled")
