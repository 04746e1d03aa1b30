# yaml-language-server: $schema=../schema/template.json
# Sets $AMI for an OS whose pins are exact AMI names. The OS sets the var `owner`, since anyone can publish under any name.
kubetest2:
  setup:
    # A release outlives the day on which its AMI is deprecated, and so hidden from a plain search.
    - >-
      AMI=$(aws ec2 describe-images --owners {{quote .owner}} --include-deprecated
      --filters Name=name,Values={{quote .image}} --query 'Images[0].ImageId' --output text)
    # Finding nothing is no error to aws: it prints None.
    - '[[ $AMI == ami-* ]] || { echo "No AMI named" {{quote .image}} >&2; exit 1; }'
