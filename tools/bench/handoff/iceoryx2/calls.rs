// SPDX-License-Identifier: GPL-2.0-only
//! The two sides of a request and its response. Both poll.

use core::mem::MaybeUninit;

use iceoryx2::active_request::ActiveRequest;
use iceoryx2::pending_response::PendingResponse;
use iceoryx2::port::{client, server};
use iceoryx2::prelude::*;
use iceoryx2::request_mut_uninit::RequestMutUninit;
use iceoryx2::response::Response;
use iceoryx2::response_mut_uninit::ResponseMutUninit;
use iceoryx2::service::port_factory::request_response::PortFactory;

use crate::{Ipc, Outcome, Parcel, Wiring, line_alignment};

fn open(node: &Node<Ipc>, wiring: &Wiring) -> Outcome<PortFactory<Ipc, [u8], (), [u8], ()>> {
    Ok(node
        .service_builder(&wiring.name(0)?)
        .request_response::<[u8], [u8]>()
        .request_payload_alignment(line_alignment())
        .response_payload_alignment(line_alignment())
        .max_clients(1)
        .max_servers(1)
        .max_active_requests_per_client(1)
        .max_loaned_requests(1)
        .max_response_buffer_size(1)
        .max_borrowed_responses_per_pending_response(1)
        .open_or_create()?)
}

pub struct Caller {
    loan: Option<RequestMutUninit<Ipc, [MaybeUninit<u8>], (), [u8], ()>>,
    response: Option<Response<Ipc, [u8], ()>>,
    pending: Option<PendingResponse<Ipc, [u8], (), [u8], ()>>,
    client: client::Client<Ipc, [u8], (), [u8], ()>,
    only_size: Option<usize>,
}

impl Caller {
    pub fn new(node: &Node<Ipc>, wiring: &Wiring) -> Outcome<Self> {
        let service = open(node, wiring)?;
        let builder = service.client_builder().initial_max_slice_len(wiring.most);
        Ok(Self {
            loan: None,
            response: None,
            pending: None,
            client: builder.create()?,
            only_size: wiring.only_size(),
        })
    }

    pub fn get(&mut self, size: usize) -> &mut [MaybeUninit<u8>] {
        let loan = self.client.loan_slice_uninit(size).expect("no loan");
        self.loan.insert(loan).payload_mut()
    }

    pub fn send(&mut self) {
        let loan = self.loan.take().expect("only a loan can be sent");

        // SAFETY: the server reads only the bytes that the caller has written.
        self.pending = Some(unsafe { loan.assume_init() }.send().expect("cannot call"));
    }

    pub fn receive(&mut self) -> Parcel {
        let pending = self.pending.as_ref().expect("no call has been made");
        loop {
            if let Some(response) = pending.receive().expect("cannot receive") {
                return Parcel::of(self.response.insert(response).payload(), self.only_size);
            }
        }
    }

    pub fn release(&mut self) {
        self.response = None;
        self.pending = None;
    }
}

/// It responds through the request, and so can release that only after it has sent.
pub struct Server {
    loan: Option<ResponseMutUninit<Ipc, [MaybeUninit<u8>], ()>>,
    request: Option<ActiveRequest<Ipc, [u8], (), [u8], ()>>,
    server: server::Server<Ipc, [u8], (), [u8], ()>,
    only_size: Option<usize>,
}

impl Server {
    pub fn new(node: &Node<Ipc>, wiring: &Wiring) -> Outcome<Self> {
        let service = open(node, wiring)?;
        let builder = service.server_builder().initial_max_slice_len(wiring.most);
        Ok(Self {
            loan: None,
            request: None,
            server: builder.max_loaned_responses_per_request(1).create()?,
            only_size: wiring.only_size(),
        })
    }

    pub fn get(&mut self, size: usize) -> &mut [MaybeUninit<u8>] {
        let request = self.request.as_ref().expect("no request to respond to");
        let loan = request.loan_slice_uninit(size).expect("no loan");
        self.loan.insert(loan).payload_mut()
    }

    pub fn send(&mut self) {
        let loan = self.loan.take().expect("only a loan can be sent");

        // SAFETY: the client reads only the bytes that the caller has written.
        unsafe { loan.assume_init() }.send().expect("cannot send");
        self.request = None;
    }

    pub fn receive(&mut self) -> Parcel {
        loop {
            if let Some(request) = self.server.receive().expect("cannot receive") {
                return Parcel::of(self.request.insert(request).payload(), self.only_size);
            }
        }
    }
}
