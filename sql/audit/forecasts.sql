-- One row per model, held-out row and horizon j. died: the event by then. competed: a competing event by then.
-- followed: known to be free of both {{ "at" if reaching else "just after" }} the horizon.
select
    *,
    event = 1 and stop <= horizon as died,
    {{ "competing = 1 and stop <= horizon" if competing else "false" }} as competed,
    {% if reaching %}
    entry < horizon and (horizon < stop or horizon = stop and event + competing = 0) as followed
    {% else %}
    entry <= horizon and horizon < stop as followed
    {% endif %}
from {{ risks }}
