-- For each sample: how many of the codes that it sets aside as copies differ from their originals. Fingerprints found
-- them, and here they are compared patient by patient.
with copies as (
    select item, code, fate as original, patients from {{ sifted }} where fate >= 0
),
originals as (
    select * from {{ entries }} where code in (select original from copies)
),
agreeing as (
    select copy.code, pairs.original, fold, count(*) as patients
    from {{ entries }} as copy
    join (select distinct code, original from copies) as pairs on pairs.code = copy.code
    join originals on originals.code = pairs.original and originals.person = copy.person
        {{ "and originals.value = copy.value" if valued }}
    join {{ holders }} as holders on holders.person = copy.person
    group by copy.code, pairs.original, fold
),
by_sample as (
    select item, code, original, sum(patients) as agreeing
    from agreeing
    join {{ members }} using (fold)
    group by item, code, original
)
select item, 0 as j, 'false_copies' as quantity, cast(count(case when agreeing is distinct from patients then 1 end) as double) as value
from copies
left join by_sample using (item, code, original)
group by item
