-- For each sample's column j that is made from a code: 1 if such a code is under min_prevalence there, and else 0.
select item, j, 'uncommon' as quantity, max(cast(fate is null as double)) as value
from {{ columns }}
left join {{ sifted }} using (item, code)
group by item, j
