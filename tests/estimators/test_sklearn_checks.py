from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import KNeighborsClassifier, KNeighborsClassifierCV

NOT_A_REPEAT = "A weight multiplies a row's vote; a repeated row would also take more places."


def expected_failures(estimator):
    if isinstance(estimator, KNeighborsClassifierCV):
        return {}
    forms = ("dense", "sparse")
    return {f"check_sample_weight_equivalence_on_{form}_data": NOT_A_REPEAT for form in forms}


@parametrize_with_checks(
    [KNeighborsClassifier(), KNeighborsClassifierCV()], expected_failed_checks=expected_failures
)
def test_estimator_check(estimator, check):
    check(estimator)
