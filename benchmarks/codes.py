"""Tens of thousands of codes in a long table, beside glmnet on a sparse matrix."""

from inputs import Delivery
from jobs import HERE, Job, Peer, api, both, cli, flags

DELIVERIES = ["5000,2000,1", "300000,20000,1", "1200000,50000,1", "100000,200000,1,raw"]
LARGE = 1_000_000  # patients, from which a job is also run in 2 GB


def codes(work, asked):
    for delivery in (Delivery.parse(work, text) for text in asked.delivery or DELIVERIES):
        yield from jobs(delivery)


def jobs(delivery):
    folder, run = delivery.folder, f"{delivery.folder.name}_run"
    path = str(folder / "cohort.parquet")
    source = {"long_table": str(folder / "codes.parquet")} | ({"absent": "zero"} if delivery.raw else {})
    study = source | {"keep": ["age", "female"]}
    peer = Peer("sparse cv.glmnet", ("Rscript", HERE / "sparse_lasso.R", folder, folder / "glmnet.json"))

    def of_codes(name, command, **more):
        return both(name, delivery, path, peer, command=command, call="cv_coxnet", **study, **more)

    yield of_codes("fit", "fit")
    yield (report := of_codes("report", "report", shown={"out": run}))
    if delivery.patients >= LARGE:
        yield of_codes("fit in 2GB", "fit", memory_limit="2GB")
        yield of_codes("report in 2GB", "report", memory_limit="2GB")
    scoring = cli("predict", f"{run}/model.json", path, *flags(source), "--horizons", "365", "--out", "scores.parquet")
    in_python = api(f"load_model({run!r}).predict({path!r}, times=[365], **{source})")
    after = (f"{run}/audit.json", report.command)
    yield Job("predict", delivery, scoring, in_python, after=after)
    yield Job("verify", delivery, cli("verify", run, path), after=after)
