# yaml-language-server: $schema=../schema/template.json
# Sets $AMI for an OS whose pins are dated SSM paths. kubetest2 takes only an id, and ids differ by region.
kubetest2:
  setup:
    - AMI=$(aws ssm get-parameter --name {{quote .image}} --query Parameter.Value --output text)
    - '[[ $AMI == ami-* ]] || { echo "No AMI at" {{quote .image}} >&2; exit 1; }'
