-- One row per analysed row, for a fit without cross-validation.
select *, cast(1 as tinyint) as fold, 0 as tag
from {{ rows }}
