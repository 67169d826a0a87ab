-- One row per patient, with their fold.
-- tag: 31 bits of the patient's digest. Summed over any rows, it identifies the patients that they belong to.
select
    patient,
    event,
    n_rows,
    cast(digest % 2147483648 as integer) as tag,
    cast({{ fold }} as tinyint) as fold
from {{ patients }}
