-- Each sample's weighted mean of each column, and its standard deviation, from the sums over its own folds.
with by_fold as (
    select
        fold,
        count(*) as n_rows,
        sum(weight) as weight
        {% for x in columns %}
        , sum({{ "weight * " if weighted }}{{ x }}) as total{{ loop.index0 }}, sum({{ "weight * " if weighted }}{{ x }} * {{ x }}) as squares{{ loop.index0 }}
        {% endfor %}
    from {{ design }}
    group by fold
),
by_column as (
    select
        fold, n_rows, weight,
        {{ sql.unpivot({"j": places, "total": numbered("total", columns), "squares": numbered("squares", columns)}) }}
    from by_fold
),
moments as (
    select
        item,
        j,
        sum(total) / sum(weight) as mean,
        sqrt(greatest(sum(squares) / sum(weight) - power(sum(total) / sum(weight), 2), 0e0) * sum(n_rows) / greatest(sum(n_rows) - 1, 1)) as sd
    from by_column
    join {{ members }} using (fold)
    group by item, j
)
select item, j, {{ audit.quantities(["mean", "sd"]) }} from moments
