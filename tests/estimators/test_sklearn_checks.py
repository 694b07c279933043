from sklearn.utils.estimator_checks import parametrize_with_checks

from nearkin import KNeighborsClassifier, KNeighborsClassifierCV

NOT_A_REPEAT = "A weight multiplies a row's vote; a repeated row would also take more places."


def expected_failures(estimator):
    return {
        "check_sample_weight_equivalence_on_dense_data": NOT_A_REPEAT,
        "check_sample_weight_equivalence_on_sparse_data": NOT_A_REPEAT,
    }


@parametrize_with_checks(
    [KNeighborsClassifier(), KNeighborsClassifierCV()], expected_failed_checks=expected_failures
)
def test_estimator_check(estimator, check):
    check(estimator)
