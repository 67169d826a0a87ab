-- One row per code that has entries: how many, and their checksum.
select code, count(*) as patients, {{ sql.checksum(["person", "code"] + ["value"] * valued) }} as checksum
from {{ entries }}
group by code
