"""The built-in synthetic claims cohort. No patient in it is real."""

from pathlib import Path

import numpy as np

DESCRIPTION = "the built-in synthetic claims cohort"
PATIENTS = 20_000

# Each flag's prevalence and true log hazard ratio.
FLAGS = {
    "female": (0.53, -0.2),
    "dx_heart_failure": (0.09, 0.6),
    "dx_diabetes": (0.22, 0.3),
    "dx_kidney_disease": (0.11, 0.45),
    "dx_copd": (0.10, 0.35),
    "dx_atrial_fibrillation": (0.08, 0.25),
    "dx_cancer": (0.06, 0.5),
    "dx_hypertension": (0.45, 0.0),
    "dx_depression": (0.16, 0.0),
    "dx_asthma": (0.08, 0.0),
    "dx_arthritis": (0.20, 0.0),
    "dx_migraine": (0.04, 0.0),
    "rx_statin": (0.35, -0.2),
    "rx_insulin": (0.07, 0.3),
    "rx_opioid": (0.14, 0.15),
    "rx_ace_inhibitor": (0.28, 0.0),
    "rx_beta_blocker": (0.24, 0.0),
    "rx_antihistamine": (0.12, 0.0),
    "rx_proton_pump_inhibitor": (0.19, 0.0),
}


def write_demo(path: Path) -> Path:
    """Write the cohort as Parquet. NumPy keeps RandomState's stream fixed, so it is the same everywhere."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    random = np.random.RandomState(2027)
    frailty = random.standard_normal(PATIENTS)
    columns: dict[str, np.ndarray] = {
        "age": np.clip(np.round(62 + 6 * frailty + 10 * random.standard_normal(PATIENTS)), 18, 95),
        "admissions": random.poisson(np.exp(-1 + 0.5 * frailty)),
        "office_visits": random.poisson(np.exp(1.6 + 0.3 * frailty)),
        "cost_thousands": np.round(np.exp(1 + 0.4 * frailty + 0.6 * random.standard_normal(PATIENTS)), 2),
    }
    risk = 0.03 * (columns["age"] - 62) + 0.15 * columns["admissions"] + 0.02 * columns["cost_thousands"]
    for name, (share, effect) in FLAGS.items():
        latent = (0.0 if name == "female" else 0.4) * frailty + random.standard_normal(PATIENTS)
        columns[name] = latent > np.quantile(latent, 1 - share)
        risk += effect * columns[name]
    failure = 9000 * random.standard_exponential(PATIENTS) / np.exp(risk)
    censoring = np.minimum(random.exponential(1400, PATIENTS), 1826)
    outcome = {"time": np.ceil(np.minimum(failure, censoring)), "event": failure <= censoring}
    table = {"patient_id": 1_000_001 + np.arange(PATIENTS)} | outcome | columns
    pq.write_table(pa.table(table), path)
    return path
