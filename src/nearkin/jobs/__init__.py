"""Whole jobs, from a file to a result. Each command is one of these calls, and then printing.

    labelled    a file -> rows to learn from, their labels and their columns' roles
    training    those rows -> a model that remembers where it came from
    queries     a file or typed rows -> batches in a model's terms
    predictions those batches -> frames of answers
    explaining  those batches -> explanations
    reporting   a model and some queries -> one HTML page
    evaluating  labelled rows -> how good the models that they give are
    condensing  labelled rows -> those worth keeping
    sharding    a Parquet folder -> a model on a cluster
    comparing   labelled rows -> the time that each search algorithm takes
    summary     a model -> what there is to know about it
    tour        a bundled table -> all of the above, for the demo

Import from the modules themselves, so that a job loads only what it needs.
"""
