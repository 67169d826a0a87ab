def learn_encodings(cohort, variable, samples, study):
    raise NotImplementedError
