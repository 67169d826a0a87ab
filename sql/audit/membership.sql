-- One row per patient, with their fold and whether they have the event.
select patient, min(fold) as fold, max(event) as event from {{ cohort }} group by patient
