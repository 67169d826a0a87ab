-- For each point j of a stage's descending grid: the mean held-out loss and its standard error. And the points that
-- follow: the first within 1e-10 of the lowest mean, and the first within a standard error of that one.
with means as (
    select item, j, max(allowed) as allowed, sum(weight * loss) / sum(weight) as mean_loss
    from {{ losses }}
    group by item, j
),
curve as (
    select
        item, j, means.allowed, mean_loss,
        sqrt(sum(weight * power(loss - mean_loss, 2)) / sum(weight) / (count(*) - 1)) as loss_se
    from {{ losses }}
    join means using (item, j)
    group by item, j, means.allowed, mean_loss
),
best as (
    select item, min(j) as best, min_by(mean_loss + loss_se, j) as ceiling
    from curve
    join (select item, min(mean_loss) as lowest from curve where allowed = 1 group by item) as minima using (item)
    where allowed = 1 and mean_loss <= lowest + 1e-10
    group by item
),
chosen as (
    select item, cast(min(best) as double) as best, cast(min(j) as double) as one_se
    from curve
    join best using (item)
    where allowed = 1 and mean_loss <= ceiling
    group by item
)
select item, j, {{ audit.quantities(["mean_loss", "loss_se"]) }} from curve
union all
select item, 0, {{ audit.quantities(["best", "one_se"]) }} from chosen
