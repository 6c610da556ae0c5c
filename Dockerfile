FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# The image gets the binary, and the certificates that TLS trusts. A new volume at /out takes that folder's mode, which
# lets an uploader of the same group move files. Any user may write /tmp, since some platforms choose their own.
RUN CGO_ENABLED=0 go build -trimpath -o /root/image/settlebatch ./cmd/settlebatch \
 && install -d -m 770 -o 65532 -g 65532 /root/image/out \
 && install -d -m 1777 /root/image/tmp \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /root/image/etc/ssl/certs/ca-certificates.crt

FROM scratch
COPY --from=build /root/image /
USER 65532:65532
ENV SETTLEBATCH_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["/settlebatch"]
CMD ["serve"]
