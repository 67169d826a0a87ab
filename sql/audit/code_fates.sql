-- For each sample, of the codes that are no columns: how many are not under min_prevalence, how many have another fate
-- than the stored one, and the largest relative difference in the mean or standard deviation of one that remains.
with compared as (
    select
        item,
        cast(count(derived.fate) as double) as common_codes,
        cast(count(case when derived.fate is distinct from stored.fate then 1 end) as double) as wrong_fates,
        coalesce(max(case when stored.fate = -1 then greatest(
            abs(derived.mean - stored.mean) / greatest(abs(derived.mean), derived.sd, 1e-300),
            abs(derived.sd - stored.sd) / greatest(derived.sd, 1e-300)
        ) end), 0e0) as moment_error
    from (select * from {{ sifted }} where is_column = 0) as derived
    full join {{ stored }} as stored using (item, code)
    -- A sample may have none.
    full join (select distinct item from {{ members }}) as samples using (item)
    group by item
)
select item, 0 as j, {{ audit.quantities(["common_codes", "wrong_fates", "moment_error"]) }} from compared
