{% from "macros/screen.sql" import group_sums %}
-- One row per level of each column, with sums over its patients. No level is ever fetched.
select
    position,
    level,
    {{ group_sums() | trim }}
from {{ banded }}
group by position, level
