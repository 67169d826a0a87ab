{% set seed = (seed ~ ":") | text %}
-- One row per patient. digest: the MD5 of the seed and the id, which no row order, engine or version changes.
{% if identified %}
select
    patient,
    {{ sql.digest("concat(" ~ seed ~ ", cast(patient as string))") if hashed else "0" }} as digest,
    max(event) as event,
    count(*) as n_rows
    {% if labelled %}, min(label) as label, min(label) <> max(label) as is_split{% endif %}

from {{ rows }}
group by patient
{% else %}
-- Without an id each row is a patient, and its values stand in. Engines print numbers differently, so the
-- numbers are first mixed into one double, whose exponent and leading 50 bits are whole numbers.
{% set terms = [] %}
{% for column in numeric %}
{% do terms.append("coalesce(cast(" ~ column ~ " as double), -1e0) * " ~ ((loop.index + 0.3) ** 0.5) | double) %}
{% endfor %}
select
    row_id as patient,
    {{ sql.digest(
        "concat_ws(':', " ~ seed ~ ", cast(bits as string), cast(cast(floor(mix / power(2e0, bits - 50)) as bigint) as string)"
        ~ ([""] + texts) | join(", ") ~ ")"
    ) }} as digest,
    event,
    1 as n_rows
    {% if labelled %}, label, false as is_split{% endif %}

from (
    select *, cast(floor(log2(abs(mix) + 1e-100)) as integer) as bits
    from (select *, {{ terms | total }} as mix from {{ rows }}) as mixed
) as sized
{% endif %}
