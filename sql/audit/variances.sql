-- For each whole term of a sample: the variance of z, a weighted sum of its columns, which is 0 at their means.
with summed as (
    select
        count(*) as n_rows, sum(weight) as weight
        {% for model in models %}
        , sum(weight * z{{ loop.index0 }} * z{{ loop.index0 }}) as squares{{ loop.index0 }}
        {% endfor %}
    from {{ predictors }}
)
select item, 0 as j, 'variance' as quantity, squares / weight * n_rows / greatest(n_rows - 1, 1) as value
from (
    select n_rows, weight, {{ sql.unpivot({"item": models | map(attribute="item") | list, "squares": numbered("squares", models)}) }}
    from summed
) as listed
