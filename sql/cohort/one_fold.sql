-- One row per analysed row, for a fit without cross-validation. Only a fit of codes needs the patients' tags.
select
    *,
    cast(1 as tinyint) as fold,
    cast({{ sql.digest("cast(patient as string)") ~ " % 2147483648" if tagged else 0 }} as integer) as tag
from {{ rows }}
