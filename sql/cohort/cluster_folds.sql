-- One row per patient, with their cluster's fold.
select patients.*, clusters.fold
from {{ patients }} as patients
join {{ clusters }} as clusters on patients.cluster = clusters.cluster
