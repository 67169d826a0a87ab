-- The layers' rows, with the mass of their slot. stands_for: how many patients of time 0 a unit of weight stands for.
-- Those who enter late are the survivors, so there the rows with a known outcome stand for everyone.
select
    *,
    {{ "case when status > 0 then mass else 0e0 end" if late_entry else "1e0" }} as stands_for,
    {{ "floor(16 * ln(risk + 1e-12))" if dialect == "spark" else 0 }} as bucket  -- see ranked.sql
from {{ rows }}
join (select layer, slot, mass from {{ curve }}) as curve using (layer, slot)
